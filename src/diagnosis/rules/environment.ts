import { IN_THE_ENTRY } from '../../core/diagnosis.ts';
import { CHOOSE_FOLDER, PLACEHOLDER_FORM } from '../client-advice.ts';
import { phrases } from '../phrases.ts';
import type { DiagnosisRule } from '../rule.ts';

const ABSENT = phrases('i')`
  \bnot (?:been )?(?:set|defined|provided|configured|specified|present|found)\b
  \b(?:unset|undefined|missing|required|requires|mandatory|NotPresent)\b  |  \b(?:is|be|are) (?:empty|needed)\b
  \bmust (?:be (?:set|provided|defined|specified|configured)|set|provide|not be empty)\b
  \bneeds? (?:an?|the) (?=[A-Z]+_)  |  \b(?:please|need to) (?:set|provide|export|define|configure)\b
  \bno (?:[\w-]+ ){1,3}(?:was )?(?:provided|given|found|set|configured)\b
  \b(?:[Ss]et(?:ting)?|No|[Ee]xport) (?:the |your |either )?[\`'"$]?[A-Z]+_[A-Z]`;

export const PLACEHOLDER =
  /\$\{(?:env:|input:|user_config\.|(?=[A-Z][A-Z\d_]{2}|workspaceFolder|userHome))(?<name>[\w.-]{1,100})\}|\{env:(?<bare>\w{1,100})\}/;

/** Comes first, because a placeholder shows up as any other failure: a bad path, a bad URL, a refused token. */
export const PLACEHOLDER_RULE: DiagnosisRule = {
  cause: 'missing-env',
  example: "Error: ENOENT: no such file or directory, lstat '/srv/${NOTES_DIR}'",
  match: [
    PLACEHOLDER,
    /\$%7B(?<name>\w{1,100})%7D/i,
    /ENOTFOUND \$\{(?<name>\w{1,100})\}/,
    /['"\\/]%(?<name>[A-Z]{2}[A-Z_]{2,60})%/,
    /['"/]\$(?<name>[A-Z]{2}[A-Z\d_]{2,60})['"/]/,
  ],
  summary: 'The placeholder for {name|}{bare|} reached the server unexpanded.',
  fix: `If the entry does not hold the placeholder, set {name|}{bare|} in the server's "env". If it does, write the value itself. ${PLACEHOLDER_FORM}`,
  startupOnly: true,
};

/** Comes before the rules that would read the names and values which it lists. */
export const EXTRA_SETTINGS_RULE: DiagnosisRule = {
  cause: 'bad-arguments',
  example:
    'ValidationError: 1 validation error for Settings\napi_token\n  Extra inputs are not permitted [type=extra_forbidden]',
  match: /validation errors? for \w{0,60}(?:Settings|Config|Env)\w{0,60}/,
  when: (_log, whole) => /extra_forbidden|value_error\.extra/.test(whole) && !/[Ff]ield required/.test(whole),
  summary:
    'The server refuses settings that it does not know<< ({unknownSettings})>>. They usually come from a .env file in its working folder.',
  fix: `Start it in a folder without that .env file, or take those names out of its settings, or upgrade it. ${CHOOSE_FOLDER}`,
  startupOnly: true,
};

/** A variable that the server needs is not set. */
export const ENVIRONMENT_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'missing-env',
    example: "KeyError: 'NOTES_URL'",
    match: /KeyError: '(?<name>\w{1,100})'/,
    when: ({ served }, whole) =>
      /environ|frozen os|\bos\.py/.test(whole) || (!served && /KeyError: '[A-Z]+_[A-Z\d_]+'/.test(whole)),
    summary: 'The environment variable {name} is not set.',
    fix: `Set {name} ${IN_THE_ENTRY}`,
  },
  {
    cause: 'missing-env',
    example: 'start.sh: line 3: NOTES_TOKEN: unbound variable',
    match: [
      /\b(?<name>[A-Za-z_]\w{0,100}): (?:unbound variable|parameter (?:null or )?not set)/,
      /: (?:line )?\d+: (?<name>[A-Z][A-Z\d_]{2,100}): (?!.*(?:not found|No such|denied))/,
      /key not found: "(?<name>[A-Z][A-Z\d_]{1,100})"/,
      /Could not resolve placeholder '(?<name>[\w.-]{1,100})'/,
      /UndefinedValueError: (?<name>\w{1,100})/,
      /validation errors? for \w{0,60}(?:Settings|Config|Env|Options)\w{0,60}\n\s*(?<name>\w{1,100})\n\s*[Ff]ield required/,
      /"received": "undefined",\s+"path": \[\s+"(?<name>\w{1,60}(?:[Kk]ey|[Tt]oken|[Uu]rl|[Ss]ecret))"/,
    ],
    summary: 'The setting {name} has no value in the environment.',
    fix: `Set {name}<< ({variables})>> ${IN_THE_ENTRY}`,
  },
  {
    cause: 'missing-env',
    example: 'process.env.NOTES_KEY.trim();\n^\nTypeError: Cannot read properties of undefined\n    at x (/a.js:4:8)',
    match: /Cannot read propert(?:y|ies) .{0,60}undefined|'NoneType'|Received undefined|Invalid URL/,
    summary: 'The server failed on reading {variableInSource}, which seems not to be set.',
    fix: `Set {variableInSource} ${IN_THE_ENTRY}`,
    transient: true,
    startupOnly: true,
  },
  {
    cause: 'missing-env',
    example: 'Error: NOTES_KEY is required',
    match: [ABSENT, /未设置|未配置|请设置|缺少|必须设置|設定されていません|設定してください|설정되지 않/],
    when: (_log, whole) =>
      !/ReferenceError|NameError|Cannot read propert|^\s*usage:|error: the following arg|run again with the --allow/im.test(
        whole,
      ),
    summary: 'The server needs {variables} in its environment.',
    fix: `Set {variables} ${IN_THE_ENTRY}`,
  },
  {
    cause: 'missing-env',
    example: 'Bot token required',
    match: [
      /\benv(?:ironment)?[ -]var(?:iable)?s?\b.{0,100}\b(?:not (?:set|defined|found|provided)|missing|required|must be|empty)/i,
      /\b(?:missing|required|set|no)\b.{0,100}\benv(?:ironment)?[ -]var/i,
      /\b[A-Z]{4,30}(?<!ERROR|FATAL|JSON|HTTP|UUID) (?:is not set|must be set|not set|is required)|value: NotPresent/,
      phrases('i')`
        \b(?:api[ _-]?key|(?:access|api|auth|bot) token|credentials)\b.{0,30}\b(?:required|not (?:set|provided|configured|found)|is missing|must be)
        \b(?:missing|no) (?:\w+ ){0,2}(?:api[ _-]?key|(?:access|api) token)`,
    ],
    when: (_log, whole) =>
      !/\b40[13]\b|(?<![\w-])--[a-z]|invalid or missing|missing or invalid|\brun\b.{0,60}\b(?:auth|login)\b/i.test(
        whole,
      ),
    summary: 'A variable or key that the server needs is not set.',
    fix: `Set it ${IN_THE_ENTRY}`,
    weak: true,
  },
];
