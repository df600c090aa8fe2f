// Shell text as READMEs print it. A shell's own grammar would refuse `<your-key>` and lose the backslashes of `C:\work`.

const PROMPT =
  /^[ \t]*(?:[$%>❯➜!]|PS(?: [^>\n]{0,200})?>|[A-Z]:\\[^>\n]{0,200}>|\w{1,40}@[\w.-]{1,80}:\S{0,200}[$#])[ \t]+/gm;
const CONTINUATION = /(?:\\|[ \t][`^])[ \t]{0,20}\n/g;
const PIECES = [
  String.raw`<[^<>\n]{1,80}>`,
  String.raw`\$\([^()\n]{0,200}\)`,
  String.raw`"(?:\\[\s\S]|[^"\\])*"`,
  // An apostrophe in a sentence opens no quotation.
  String.raw`(?<!\w)'[^']*'|'[^'\n]*'`,
  String.raw`\\[ "']`,
].join('|');
const TOKEN = new RegExp(String.raw`\n|(?:#|//\s).*|(?:${PIECES}|;(?=\S)|[^\s;])+|;`, 'g');
const QUOTED = new RegExp(`${PIECES}|[^"'\\\\<]+|[\\s\\S]`, 'g');
const ENDS_COMMAND = /^(?:\n|#.*|\/\/\s.*|;|&&?|\|\|?|<|[\d&]?>.*)$/;
/** As in a line of usage. */
const OPTIONAL_PART = /^\[(?:options?|args?|arguments|flags)(?:\.{3})?\]$/i;
const VARIABLE = /\\([$"\\`])|\$\(([^()]*)\)|\$\{(HOME|PWD)\}|\$(?:env:)?([A-Za-z_]\w*)|%([A-Z_]{4,}\w*)%/g;
const FOLDERS = new Map([
  ...['HOME', 'USERPROFILE'].map((name) => [name, '${userHome}'] as const),
  ...['PWD', 'pwd'].map((name) => [name, '${workspaceFolder}'] as const),
]);

/** Variables become references, and what another command would print becomes a placeholder. */
function expanded(text: string): string {
  return text.replace(VARIABLE, (_whole, escaped?: string, command?: string, ...names: (string | undefined)[]) => {
    const name = command ?? names[0] ?? names[1] ?? names[2] ?? '';
    const printed = `<output of ${name.replace(/[^\w-]+/g, ' ').trim()}>`;
    return escaped ?? FOLDERS.get(name) ?? (command === undefined ? `\${${name}}` : printed);
  });
}

function unquoted(word: string): string {
  return word.replace(/^((?:[\w-]+=)?)~(?=\/|$)/, '$1${userHome}').replace(QUOTED, (piece) => {
    if (piece.length === 1) return piece;
    if (piece.startsWith("'")) return piece.slice(1, -1);
    if (piece.startsWith('\\')) return piece.slice(1);
    return expanded(piece.startsWith('"') ? piece.slice(1, -1) : piece);
  });
}

/** The words of each command, without prompts, comments and quotes. */
export function commandsIn(text: string): string[][] {
  const commands: string[][] = [[]];
  const script = text
    .replace(PROMPT, '')
    .replace(CONTINUATION, ' ')
    .replace(/^\$env:(\w+) ?= ?/gm, 'export $1=');
  for (const [token] of script.matchAll(TOKEN)) {
    if (ENDS_COMMAND.test(token)) commands.push([]);
    else if (!OPTIONAL_PART.test(token)) commands.at(-1)?.push(unquoted(token));
  }
  return commands.filter((words) => words.length > 0);
}
