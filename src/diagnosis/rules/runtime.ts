import { phrases } from '../phrases.ts';
import type { DiagnosisRule } from '../rule.ts';

const NEWER_NODE =
  'Put a newer Node ({nodeWanted|20 or later}) first in the server\'s PATH, or give its absolute path as "command": clients often pick up an old one.';

const NEWER_GLOBALS = phrases()`
  fetch  |  Headers  |  Request  |  Response  |  FormData  |  Blob  |  File  |  AbortController  |  AbortSignal
  (?:Transform|Readable|Writable|TextDecoder|TextEncoder|Compression|Decompression)Stream  |  structuredClone
  crypto  |  WebSocket  |  Event  |  EventTarget  |  CustomEvent  |  performance  |  navigator  |  globalThis
  TextEncoder  |  TextDecoder  |  DOMException  |  BroadcastChannel  |  URLPattern  |  Iterator`;
const NEWER_FUNCTIONS = phrases()`
  replaceAll  |  findLast(?:Index)?  |  toSorted  |  toReversed  |  toSpliced  |  Object\.(?:hasOwn|groupBy)
  Promise\.(?:withResolvers|any)  |  AbortSignal\.(?:any|timeout)  |  Array\.fromAsync  |  URL\.(?:canParse|parse)
  getBuiltinModule  |  loadEnvFile  |  availableParallelism  |  styleText  |  parseArgs  |  tracingChannel
  markAsUncloneable  |  addAbortListener`;
/** A runtime and its version, as they stand after "requires" and before "is required". */
const REQUIRED = /(?:node(?:\.?js)?|python|java|go|ruby|rustc|bun|deno|php)\s?(?:version )?[>=^~v" ]{0,5}\d[\w.]{0,12}/;
const MINIMUM = /(?:node(?:\.?js)?|python|java|ruby|bun|deno|perl|php) (?:version )?[>=v ]{0,4}\d[\d.x]{0,10}\+?/;
const OR_LATER = / or (?:higher|later|newer|above|greater)/;

/** The runtime is the wrong version for the server. */
export const RUNTIME_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'runtime-version',
    example: 'Error: built using NODE_MODULE_VERSION 115. This version of Node.js requires NODE_MODULE_VERSION 127.',
    match: /(?<built>NODE_MODULE_VERSION \d+)\.\s[\s\S]{0,100}?(?<running>NODE_MODULE_VERSION \d+)/,
    summary: 'A native module was built for another Node ({built}) than the one that runs it ({running}).',
    fix: 'Run the server with the Node that installed it, or run "npm rebuild" in its folder.<< Or delete {npxFolder}, which npx then installs afresh.>>',
  },
  {
    cause: 'runtime-version',
    example: "Error: Module did not self-register: '/srv/fast.node'.",
    match: phrases()`
      compiled against a different Node\.js version  |  Module did not self-register
      undefined symbol: (?:_ZN|napi_|_?Py)  |  numpy\.dtype size changed  |  compiled using NumPy \d`,
    summary: 'A native module was built for another version of the runtime.',
    fix: 'Run the server with the runtime that installed it, or reinstall its dependencies.',
  },
  {
    cause: 'runtime-version',
    example: "Error: Cannot find module 'bun:ffi'",
    match: [
      /Cannot find (?:module|package) '(?<name>bun(?::\w{1,20})?)'/,
      /ReferenceError: (?<name>Bun) is not defined/,
    ],
    summary: 'The server uses {name}, which only Bun has.',
    fix: 'Run it with bun instead of node.',
  },
  {
    cause: 'runtime-version',
    example: "./notes: /lib/libc.so.6: version `GLIBC_2.38' not found",
    match: /version [`'](?<name>(?:GLIBC|GLIBCXX|CXXABI)_[\d.]+)' not found/,
    summary: 'The program needs {name}, which is newer than this system has.',
    fix: 'Use a build for an older system, or run it in a container.',
  },
  {
    cause: 'runtime-version',
    example: 'ReferenceError: fetch is not defined',
    match: [
      phrases('m')`(?:^|: )(?<name>${NEWER_GLOBALS}) is not defined`,
      phrases()`\b(?<name>${NEWER_FUNCTIONS})\)? is not a function`,
      /(?:No such built-in module:|Cannot find (?:module|package)) '?(?<name>node:[\w/]+|(?:fs|stream|timers)\/(?:promises|web))/,
      /module '(?:node:\w+|util|fs|events|module|os)' does not provide an export named '(?<name>\w+)'/,
      /SyntaxError: Unexpected token '?(?<name>\?\?=?|\|\|=|&&=|\?\.?)'?$/m,
      phrases()`
        (?<name>ERR_REQUIRE_ESM|require\(\) of ES Module)  |  Must use import to load ES Module
        Received protocol 'node:'  |  SyntaxError: Invalid regular expression flags`,
      /bad option: (?<name>--(?:env-file|import|experimental-|enable-source-maps|use-system-ca|disable-warning)[\w-]*)/,
      /(?<name>Unknown file extension "\.ts")/,
      /SyntaxError: Unexpected token '(?<name>with)'|needs an import assertion/,
    ],
    summary: 'The Node that runs the server<< ({nodeVersion})>> is too old: it lacks {name|newer syntax}.',
    fix: NEWER_NODE,
  },
  {
    cause: 'runtime-version',
    example: "SyntaxError: Unexpected identifier 'assert'",
    match: /SyntaxError: Unexpected identifier 'assert'/,
    summary: 'The server uses import assertions, which Node 22 dropped.',
    fix: 'Upgrade the server, or run it with Node 20.',
  },
  {
    cause: 'runtime-version',
    example: 'SyntaxError: Unexpected token *\n    at createScript (vm.js:56:10)',
    match:
      /SyntaxError: (?:Unexpected (?:token|identifier|string|reserved word)(?!.*JSON)|Cannot use import statement)/,
    when: ({ log }, whole) =>
      /EBADENGINE|notsup/.test(log) ||
      /\w\?\.[\w([]|\?\?|\|\|=|\bstatic \{|^\s*import ["'{]| with \{ ?type|\((?:internal\/modules\/|(?:vm|module)\.js:)/m.test(
        whole,
      ),
    summary: 'The Node that runs the server<< ({nodeVersion})>> is too old for its syntax.',
    fix: NEWER_NODE,
    startupOnly: true,
  },
  {
    cause: 'runtime-version',
    example: "npx: installed 12 in 2.1s\nUnexpected token '.'",
    match:
      /You must supply a command|^Unexpected (?:token|identifier)(?!.*JSON)|SyntaxError: |\bis not (?:defined|a function)/m,
    // Only the npx that came with Node 14 and older speaks like this.
    when: ({ log }) => /^npx: installed \d+ in |Execute binaries from npm packages/m.test(log),
    summary: 'The npx that runs the server belongs to Node 14 or older.',
    fix: NEWER_NODE,
    startupOnly: true,
  },
  {
    cause: 'runtime-version',
    example: 'npm ERR! cb.apply is not a function',
    match: /^npm ERR! (?:cb\.apply is not a function|Unexpected token '\.'|primordials is not defined)/m,
    summary: 'This npm does not fit the Node that runs it.',
    fix: "Remove the other npm or npx from the server's PATH, or reinstall Node.",
  },
  {
    cause: 'runtime-version',
    example: 'npm warn EBADENGINE Unsupported engine\nTypeError: notes.load is not a function',
    match: /\b(?:is not a (?:function|constructor)|is not defined)$|\[ERR_(?:UNSUPPORTED|UNKNOWN|IMPORT)_\w+\]/m,
    when: ({ log }) => log.includes('EBADENGINE'),
    summary: 'The package needs Node {nodeWanted|of another version}<<, and runs under {nodeVersion}>>.',
    fix: NEWER_NODE,
    startupOnly: true,
  },
  {
    cause: 'runtime-version',
    example: "ModuleNotFoundError: No module named 'tomllib'",
    match: [
      /unsupported operand type\(s\) for \|: '(?:type|\w*(?:Meta|Alias|Type)\w*)'/,
      /'(?:type|ABCMeta)' object is not subscriptable|unexpected keyword argument '(?:slots|kw_only)'/,
      /cannot import name '\w+' from '(?:typing|enum|datetime|collections(?:\.abc)?|itertools|asyncio|contextlib|functools|types)'/,
      /No module named '(?:tomllib|zoneinfo|graphlib|distutils|imp|cgi|audioop|imghdr|asyncore|telnetlib)'/,
      phrases()`
        module '(?:asyncio|typing|datetime|enum|collections|pkgutil)' has no attribute
        name '(?:Base)?ExceptionGroup' is not defined  |  Unable to evaluate type annotation`,
    ],
    summary: 'The server uses a feature that this version of Python does not have.',
    fix: 'Run it with the Python that it asks for (MCP needs 3.10 or later), by absolute path or with "uvx --python VERSION".',
  },
  {
    cause: 'runtime-version',
    example: '  File "a.py", line 2\n    match kind:\n          ^\nSyntaxError: invalid syntax',
    match: /SyntaxError: (?:invalid syntax|f-string)/,
    when: (_log, whole) =>
      /^\s*(?:(?<!\S)match .{1,200}:$|except\*|type \w+ ?=|(?:def|class) \w+\[|async def )|:=/m.test(whole),
    summary: 'The server uses syntax (such as a match statement) that this version of Python does not have.',
    fix: 'Run it with a newer Python (MCP needs 3.10 or later), by absolute path or with "uvx --python VERSION".',
  },
  {
    cause: 'runtime-version',
    example: 'go: go.mod requires go >= 1.24 (running go 1.21.5; GOTOOLCHAIN=local)',
    match: [
      /class file version (?<wanted>[\d.]+)|UnsupportedClassVersionError/,
      /Framework: '[\w.]+', version '(?<wanted>[\w.-]+)'/,
      /(?:upgrade|update|switch) to (?<wanted>(?:node(?:\.?js)?|python|java) [>=v ]{0,4}\d[\d.]{0,10})/i,
      /You must install or update \.NET|NETSDK1045|compatible \.NET SDK was not found/,
      phrases(
        'i',
      )`\b(?:requires?|needs?|required:?|expected) (?:at least |a minimum of |version |a )?(?<wanted>${REQUIRED})`,
      phrases(
        'i',
      )`\b(?<wanted>${MINIMUM})${OR_LATER}? (?:is )?(?:required|needed|not supported)(?! (?:packages|modules|dep))`,
      phrases('i')`
        (?:unsupported|incompatible) (?:node(?:\.?js)?|python|java|ruby) version
        (?:does not support|not to run on) Node  |  engine "node" is incompatible  |  ERR_PNPM_UNSUPPORTED_ENGINE
        (?:error|ERR!) code EBADENGINE  |  Your Ruby version is  |  You are (?:running|using) Node(?:\.js)? v?\d`,
    ],
    summary: 'The server needs another version of its runtime<< ({wanted})>>.',
    fix: 'Install that version, and give its absolute path as "command" or put it first in the server\'s PATH.',
  },
];

/** Comes after the rules for an old runtime and a damaged download, which show as the same error. */
export const SYNTAX_RULE: DiagnosisRule = {
  cause: 'crash',
  example: '  File "/srv/a.py", line 1\n    x(\n     ^\nSyntaxError: \'(\' was never closed',
  match: /^(?:Syntax|Indentation|Tab)Error: (?!.*JSON)/m,
  // Only a compiler gives a place without a function, or fails in the module loader itself.
  when: (_log, whole) =>
    /^\s*File "[^"<]{1,400}", line \d+$|^SyntaxError: .*\n\s+at (?:wrapSafe|compileSourceTextModule|internalCompileFunction)\b/m.test(
      whole,
    ),
  summary: "The server's own code does not compile.",
  fix: 'Correct the line that the error names, or upgrade the server. If the syntax is valid, run it with a newer runtime.',
  startupOnly: true,
};
