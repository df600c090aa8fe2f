import { phrases } from '../phrases.ts';
import type { DiagnosisRule } from '../rule.ts';

const REFUSED = /unknown|unrecogni[sz]ed|unexpected|invalid|bad|illegal|no such|unsupported/;
const ARGUMENT = /(?:shorthand |extra )?(?:option|argument|flag|command|subcommand|switch|choice|transport)s?/;

/** The command line is wrong or incomplete. */
export const ARGUMENT_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'bad-arguments',
    example: 'the input device is not a TTY',
    match: /the input device is not a TTY|cannot attach stdin to a TTY-enabled container/,
    summary: 'The container asks for a terminal (-t), and a client gives it pipes.',
    fix: 'Use -i without -t.',
  },
  {
    cause: 'bad-arguments',
    example: 'Need to install the following packages: notes@1.0.0\nOk to proceed? (y)',
    match: /Ok to proceed\? \(y\)|npx canceled due to missing packages/,
    summary: 'npx wants a yes before it installs {package|the package}, and nobody can give one.',
    fix: 'Add -y before the package name.',
    evenIfAlive: true,
  },
  {
    cause: 'package-not-found',
    example: 'npm error could not determine executable to run',
    match: /could not determine executable to run|does not provide any executables|No executables are provided/,
    summary: 'The package<< {package}>> has no command that can be run by its name.',
    fix: 'Check the name, and whether it is an npm or a Python package. If it has several commands, name one: "npx -p PACKAGE BIN". If this version has none, use a version that has one.',
    startupOnly: true,
  },
  {
    cause: 'bad-arguments',
    example: 'no main manifest attribute, in notes.jar',
    match: [
      /An executable named `[^`\n]{1,200}` is not provided|executable `[^`\n]{1,200}` was not found/,
      /is a package and cannot be directly executed|no main manifest attribute|Could not find or load main class/,
      /Missing script: |error: Script not found/,
    ],
    summary: 'The command names nothing that<< {package}>> can run.',
    fix: 'Name the executable that the package provides, as in "npx -p PACKAGE BIN" or "uvx --from PACKAGE BIN".',
    startupOnly: true,
  },
  {
    cause: 'bad-arguments',
    example: "error: required option '--root <dir>' not specified",
    match: [
      /the following (?:required )?arguments (?:are required|were not provided)|one of the arguments .{1,200} is required/,
      /\brequired (?:option|flag|argument|parameter)(?:\(s\)|s)?\b|Missing (?:required )?(?:option|argument|flag|command|subcommand|positional)/i,
      /(?<![\w-])--[\w-]{1,60}\b.{0,40}(?:is required|must be (?:provided|specified|set)|argument missing|requires (?:a|an) )/,
      phrases()`
        Not enough (?:non-option )?arguments  |  (?:requires|accepts) (?:at least |exactly )?\d+ arg
        flag needs an argument  |  a value is required for  |  expected (?:at least )?one argument`,
      phrases('i')`
        (?:provide|specify|pass|requires?)\b.{0,80}\b(?:command[- ]line argument|as (?:an|the first) argument)
        At least one .{1,40} (?:must be|is required)`,
    ],
    summary: 'The command line lacks an argument<< ({option})>>.',
    fix: 'Add it to "args"; the server\'s --help says what it takes.',
    startupOnly: true,
  },
  {
    cause: 'bad-arguments',
    example: 'Error: you cannot pass both a password and a key file',
    match: [
      phrases('i')`\b${REFUSED} ${ARGUMENT}\b(?! for (?:tool|prompt))(?<!(?:Errno 22\]|EINVAL:|:) invalid argument)`,
      phrases()`
        '[\w-]{1,60}' is not a \w+ command  |  Command "[^"\n]{1,60}" is not defined  |  no commands defined in the
        ERR_INVALID_URL',\s+input: '-  |  only allowed .{0,60}when --[\w-]+`,
      phrases()`
        Invalid (?:maximum|initial) heap size  |  flag provided but not defined  |  too many arguments
        Found argument '.{1,100}' which wasn't expected  |  ERR_PARSE_ARGS  |  is not allowed in NODE_OPTIONS`,
      /[Ii]nvalid value .{0,100}for (?:flag )?'?-|error: argument [\w/-]{1,80}: |option '.{1,100}' argument .{0,100}is invalid/,
      /(?<!TypeError: )\bcannot (?:provide|specify|use|pass) both\b|mutually exclusive|not allowed with argument|cannot be used (?:together|with)/i,
      /Failed to parse: `[^`\n]{1,200}`\s+(?:Caused by|cause): Expected|invalid reference format|EINVALIDTAGNAME|EINVALIDPACKAGENAME/,
    ],
    summary: 'The program refused its command line<< ({option})>>.',
    fix: 'Correct "args", with each word as its own entry; the server\'s --help says what it takes.',
    startupOnly: true,
  },
  {
    cause: 'bad-arguments',
    example: 'Usage: notes [options] <folder>',
    match: /^\s*usage(?::| of \S+:|$)/im,
    summary: 'The program printed its usage text instead of serving.',
    fix: 'Add the subcommand or arguments that start its MCP server on stdio.',
    startupOnly: true,
    weak: true,
  },
];
