// What a README writes where its reader's own value goes.
import { listAt, mapValues, stringAt, valueAt } from '../core/json.ts';
import { isPlaceholder, SCHEME } from '../core/redaction/harmless.ts';
import { isSecretNameInEntry } from '../core/redaction/names.ts';
import { isOpaque } from '../core/redaction/randomness.ts';
import type { InventoryEntry } from '../core/settings.ts';
import { specOfCommand } from '../packages/runners.ts';
import { freeInputName, inputReference, type ServerTemplate, type TemplateInput } from './template.ts';

const MAX_LENGTH = 200;
const ADDRESSES_THE_READER =
  /(?<![a-z])(?:your|(?:replace|change)[-_ ]?(?:me|this|with)|(?:insert|paste|enter|put)[-_ ].*(?:key|token)|placeholder)|[-_ ]here$|[你您]的/i;
const ELIDED = /^[\w-]{0,20}?(?:x{3,}(?:[-_.]x+)*|\*{3,}|\.{3}|…)$|x{6}/i;
const SAMPLE_PATH =
  /(?:^|[\\/])(?:path[\\/_-]to|(?:absolute|full)[\\/_-]path|(?:Users|home)[\\/]+user_?name)(?![a-z])/i;
const SAMPLE_LOGIN = /:\/\/(?:my|db_?)?user(?:name)?:(?:my|db_?)?pass(?:word)?@/i;
const NAMES_A_KEY = /^(?:[A-Z]+_)+(?:KEY|TOKEN|SECRET|PASSWORD)$|^(?:my[-_]?)?(?:api[-_ ]?key|access[-_ ]token)$/;
/** No issuer hands out such a key. A password may be anything, as a local database's is. */
const SAMPLE_KEY = /^(?:token|key|todo|fixme|example|(?:[a-z]+[-_])+(?:abc)?123(?:456(?:7890?)?)?)$/i;
/** Marked off by signs, and so known even inside a longer value. */
const MARKED =
  /\$\{[^{}]{1,200}\}|<[^<>=/\n]{2,80}>|\{\{ ?[\w .-]{2,80}\}\}|\{[A-Za-z][\w -]{1,80}\}|\[[A-Z][A-Z_ -]{3,80}\]|\[your[\w -]{1,80}\]/g;
/** An option, variable or header with its value, in one argument. */
const LABELLED = /^(-{0,2}[A-Za-z][\w.-]*)(=|:(?![\\/]) ?)(.+)$/s;

/** Whether a whole value only stands for one. A key that happens to hold such letters is still a key. */
export function isSample(value: string, label = ''): boolean {
  if (isPlaceholder(value)) return true;
  if (value.length > MAX_LENGTH) return false;
  if (isSecretNameInEntry(label) && (NAMES_A_KEY.test(value) || value === label)) return true;
  if (isSecretNameInEntry(label) && /key|token/i.test(label) && SAMPLE_KEY.test(value)) return true;
  if (SAMPLE_PATH.test(value) || SAMPLE_LOGIN.test(value)) return true;
  if (ELIDED.test(value)) return /(?:\.{3}|…)$/.test(value) || !isOpaque(value.replace(/x{3,}/gi, ''));
  return ADDRESSES_THE_READER.test(value) && !isOpaque(value.toLowerCase());
}

/** What VS Code's `inputs` say of one. */
function declaredAs(declared: unknown): Partial<TemplateInput> {
  const choices = listAt(declared, 'options').flatMap((option) => stringAt(option) ?? stringAt(option, 'value') ?? []);
  const fallback = stringAt(declared, 'default');
  return {
    description: stringAt(declared, 'description'),
    ...(valueAt(declared, 'password') === true && { secret: true }),
    ...(fallback && !isSample(fallback) && { default: fallback }),
    ...(choices.length > 0 && { choices }),
  };
}

export interface PlaceholderOptions {
  /** VS Code's `inputs`. */
  declared?: readonly unknown[];
  /** Inputs whose names are taken. */
  taken?: readonly TemplateInput[];
  /** Whether a `${env:X}` or `${secret:X}` has no value, and so counts as a placeholder. */
  isUnset?(kind: string, name: string): boolean;
  /** A key that is left empty becomes an optional input. */
  asksForBlankKeys?: boolean;
}

class InputFinder {
  readonly inputs: TemplateInput[] = [];

  /** `variables` are the names in the entry's own `env`. */
  constructor(
    private readonly options: PlaceholderOptions,
    private readonly variables: readonly string[],
  ) {}

  /** `label` is the variable, header or option whose value this is. */
  inValue(text: string, label: string): string {
    if (/^\s*\{\s*"/.test(text)) return this.inJson(text);
    if (text === '' && this.options.asksForBlankKeys && isSecretNameInEntry(label) && this.variables.includes(label))
      return this.add(text, label, label, { required: false });
    const scheme = SCHEME.exec(text)?.[0] ?? '';
    const value = text.slice(scheme.length);
    const marked = value.replace(MARKED, (mark) => this.forMark(mark, label, mark === value));
    if (marked !== value || value.includes('${')) return scheme + marked;
    if (!isSample(value, label)) return text;
    const unlabelled = SAMPLE_LOGIN.test(value) ? 'url' : SAMPLE_PATH.test(value) ? 'path' : value;
    return scheme + this.add(value, label || unlabelled);
  }

  inArgument(text: string, before = ''): string {
    if (/^https?:/.test(text)) return this.inUrl(text);
    const [, label, sign, value] = LABELLED.exec(text) ?? [];
    if (label && value) return label + sign + this.inValue(value, label);
    // Neither an option nor a package's name is a value.
    if (text.startsWith('-') || /^@[\w-]+\//.test(text)) return text;
    return this.inValue(text, /^--\w[\w-]*$/.test(before) && before !== '--yes' ? before : '');
  }

  inUrl(url: string): string {
    const [address = '', query] = url.split(/\?(.*)/s);
    const inParameter = (_all: string, name: string, value: string): string => `${name}=${this.inValue(value, name)}`;
    const start = address.includes('${') ? this.inValue(address, '') : this.inAddress(address);
    return query === undefined ? start : `${start}?${query.replace(/([^=&]+)=([^&]+)/g, inParameter)}`;
  }

  private inJson(text: string): string {
    const inMember = (_all: string, name: string, colon: string, value: string): string =>
      `"${name}${colon}${this.inValue(value, name)}"`;
    return text.replace(/"([\w-]+)("\s*:\s*")([^"\\]*)"/g, inMember);
  }

  private inAddress(address: string): string {
    return address.replace(/[^/@:]+/g, (part) => this.inValue(part, ''));
  }

  private forMark(mark: string, label: string, isWhole: boolean): string {
    const [, kind, id = ''] = /^\$\{(?:(\w+)[:.])?(.*)\}$/.exec(mark) ?? [];
    if (kind === 'env' || kind === 'secret') {
      const isOpen = !id.includes(':-') && (ADDRESSES_THE_READER.test(id) || this.options.isUnset?.(kind, id));
      return isOpen
        ? this.add(mark, isWhole && label ? label : id, label, kind === 'secret' ? { secret: true } : {})
        : mark;
    }
    if (kind === undefined && id !== label && this.variables.includes(id)) return mark;
    // A server may have patterns of its own, such as `{date}.log`.
    const isPattern = /^\{[^{]/.test(mark) && !isWhole && !/^\{[A-Z_]+\}$|your/i.test(mark.replace(/^\{[a-z]+\}$/, ''));
    if (isPattern) return mark;
    const declared = this.options.declared?.find((input) => kind === 'input' && stringAt(input, 'id') === id);
    const folder = id === 'workspaceFolder' ? ({ format: 'filepath' } as const) : {};
    return this.add(mark, isWhole && label ? label : id || mark, label, declared ? declaredAs(declared) : folder);
  }

  private add(example: string, name: string, label = name, facts: Partial<TemplateInput> = {}): string {
    // `<your-key>` twice is two keys, and one reference twice is one.
    const known = example.startsWith('${') && this.inputs.find((input) => input.example === example);
    if (known) return inputReference(known.name);
    const isPath = SAMPLE_PATH.test(example);
    const isKey = [label, example].some(isSecretNameInEntry) || SAMPLE_LOGIN.test(example) || ELIDED.test(example);
    const input: TemplateInput = {
      name: freeInputName(name, [...(this.options.taken ?? []), ...this.inputs]),
      secret: isKey && !isPath,
      required: true,
      example,
      ...(isPath && { format: 'filepath' }),
      ...facts,
    };
    this.inputs.push(input);
    return inputReference(input.name);
  }
}

/** A pasted entry with an input for each of its placeholders. */
export function templateOfPasted(
  { args = [], ...entry }: InventoryEntry,
  options: PlaceholderOptions = {},
): ServerTemplate {
  const finder = new InputFinder(options, Object.keys(entry.env ?? {}));
  const inMap = (map: Record<string, string>): Record<string, string> =>
    mapValues(map, (value, name) => finder.inValue(value, name));
  const { command, url, cwd, env, headers } = entry;
  const found = {
    ...(command && { command: finder.inValue(command, 'command') }),
    ...(url && { url: /^https?:/.test(url) ? finder.inUrl(url) : finder.inValue(url, 'url') }),
    ...(env && { env: inMap(env) }),
    ...(headers && { headers: inMap(headers) }),
    ...(cwd && { cwd: finder.inValue(cwd, 'cwd') }),
  };
  // A real package's name may begin as a placeholder does.
  const spec = specOfCommand([command ?? '', ...args])?.match(/^(?!your[-_])[a-z\d][a-z\d@.=-]*$/)?.[0];
  const groups = args.map((arg, index) => [arg === spec ? arg : finder.inArgument(arg, args[index - 1])]);
  return { entry: { ...entry, ...found }, args: groups, inputs: finder.inputs };
}
