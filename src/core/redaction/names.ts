// What a variable, header, flag or parameter is called says much about its value.

const anyOf = (words: string): string => words.trim().replace(/\s+/g, '|');

/** These tell even inside a longer word, as in PGPASSWORD. */
const SECRET_STEMS = anyOf(`
  token(?!s$|s_|iz) secret passw(?:or)?d passphrase passcode credential cookie authorization signature mnemonic
  (?:api|access|private|license|auth)_?key (?:api|access|auth|bearer)_tokens (?:seed|recovery)_phrase`);
const SECRET_WORDS = anyOf('keys? auth pass pwd? psk pat dsn sig session bearer jwt creds webhook');
const SECRET_NAME = new RegExp(`${SECRET_STEMS}|(?:^|_)(?:${SECRET_WORDS})(?:_|$)`);

/** Names that mention a secret but hold its place or a setting. */
const ABOUT_A_SECRET = new RegExp(
  `^(?:xdg|dbus|desktop|gnome|kde|i?term|no|use|enable|disable|skip|ignore|require)_|(?<!(?:api|access|secret|private|license|auth))_keys$|_(?:${anyOf(`
    file path dir sock type mode method name var enabled limit count timeout ttl provider error exception header`)})$`,
);

/** In a server's output these are ordinary words. As the name of a variable or flag they are not. */
const SECRET_IN_ENTRIES = /(?:^|_)(?:pin|seed|salt|pepper|t?otp)$|[a-z](?:(?<!by)pass|pwd?|key)$/;

const SETTING_NAME = new RegExp(
  `(?:${anyOf(`
    accept account address agent app arn backend base branch browser bucket catalog channel cluster collection command commit config
    context database dataset db description dialect dir directory domain driver editor email encoding endpoint engine env
    environment file filter folder format from group hash header host id image index instance label lang language level
    list locale location method mode model name namespace network options opts org organization origin owner package path
    pattern prefix profile project prompt protocol provider proxy queue realm ref region repo repository role root schema
    scope server service sha shell site slug source space stage table tag target team tenant term timezone title tool
    toolset transport type tz uri url user version voice warehouse workspace zone`)})(?:e?s)?$`,
);

/** `apiKey`, `--api-key` and `API_KEY` are all `api_key`. */
function normalName(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[^A-Za-z0-9]+/g, '_')
    .replace(/^_|_$/g, '')
    .toLowerCase();
}

/** Whether the name announces a secret, wherever it stands. */
export function isSecretName(name: string): boolean {
  return announcesSecret(name, normalName(name));
}

function announcesSecret(name: string, words: string): boolean {
  return SECRET_NAME.test(words) && !ABOUT_A_SECRET.test(words) && name !== 'PWD' && name !== 'OLDPWD';
}

export function isSecretNameInEntry(name: string): boolean {
  if (name === '') return false;
  const words = normalName(name);
  return announcesSecret(name, words) || (SECRET_IN_ENTRIES.test(words) && name !== 'OLDPWD');
}

/** Whether the name announces a setting or an identifier, whose value is harmless if it reads as words. */
export const isSettingName = (name: string): boolean => SETTING_NAME.test(normalName(name).replace(/_\d+$/, ''));

/** Whether a URL under this name only says where to go, as `AUTH_URL` does and `WEBHOOK_URL` does not. */
export const namesAnAddress = (name: string): boolean => isSettingName(name) && !/webhook|secret/i.test(name);

/** The user's corrections, from `redact` in the config, and the values in secrets.json. */
export class Marks {
  private readonly secretNames: ReadonlySet<string>;
  private readonly plainNames: ReadonlySet<string>;
  private readonly plainValues: ReadonlySet<string>;

  constructor(
    { secret = [], plain = [] }: { secret?: readonly string[]; plain?: readonly string[] } = {},
    private readonly stored: ReadonlySet<string> = new Set(),
  ) {
    this.secretNames = new Set(secret.map(normalName));
    this.plainNames = new Set(plain.map(normalName));
    this.plainValues = new Set(plain);
  }

  isSecretName(name: string): boolean {
    return name !== '' && this.secretNames.size > 0 && this.secretNames.has(normalName(name));
  }

  isStored(value: string): boolean {
    return this.stored.has(value);
  }

  isPlain(name: string, value: string): boolean {
    if (this.plainValues.size === 0 || this.isSecretName(name)) return false;
    return this.plainValues.has(value) || (name !== '' && this.plainNames.has(normalName(name)));
  }
}

export const NO_MARKS = new Marks();
