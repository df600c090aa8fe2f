import { phrases } from '../phrases.ts';
import type { DiagnosisRule } from '../rule.ts';

const NODE_IMPORT = [
  /Cannot find (?:module|package) ['"](?<name>[^'"\n]{1,400})['"]/,
  /Cannot find module (?<name>@?\w[\w/-]{0,200})/,
  /code: 'ERR_MODULE_NOT_FOUND',\s+url: '(?<name>[^'\n]{1,400})'/,
  /Could not resolve:? "(?<name>[^"\n]{1,300})"/,
  /Module not found "(?<name>[^"\n]{1,300})"/,
  /(?:Relative import path|Import) "(?<name>[^"\n]{1,300})" not (?:prefixed|a dependency)/,
];

const PIN_THE_SDK =
  'Upgrade the server, or pin the older SDK (mcp or fastmcp) that it was written for, as in: uvx --with "mcp<2".';
/** Fields of the Python SDK's own `Settings`, which once had defaults. */
const SDK_SETTINGS =
  /^\s*(?:log_level|(?:mount|sse|message|streamable_http)_path|json_response|stateless_http|warn_on_duplicate_\w+)\s+Field required/gm;

/** Fetching the server from a registry. These come before the network's rules, which would take their 404s. */
export const PACKAGE_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'package-cache-corrupt',
    example: "Error: Cannot find module '/home/dev/.npm/_npx/0123456789abcdef/node_modules/zod/index.js'",
    match: [
      ...NODE_IMPORT,
      phrases()`
        \b(?:ERR_MODULE_NOT_FOUND|ENOTEMPTY|EEXIST|EJSONPARSE|ERR_INVALID_PACKAGE_CONFIG|TAR_BAD_ARCHIVE)\b
        Unexpected end of (?:JSON )?input  |  Invalid or unexpected token  |  beyond end of file  |  file too short`,
      /ENOENT.{0,400}_npx[\\/][\da-f]+[\\/](?:package\.json|node_modules[\\/](?!.*(?:\.env|config)))/,
    ],
    when: (_log, whole) =>
      /_npx[\\/][\da-f]{8}/.test(whole) &&
      !/Cannot find (?:module|package) '(?:node:|[^'\n]{0,400}node_modules[\\/][^\\/'\n]{1,100}\.json')/.test(whole),
    summary: "npx's cached copy in {npxFolder} is incomplete<<: it lacks {name}>>.",
    fix: 'Delete that one folder, {npxFolder}, and start the server again. If a fresh copy fails too, the release itself is at fault: pin an earlier one.',
    startupOnly: true,
  },
  {
    cause: 'package-cache-corrupt',
    example: 'npm error code EINTEGRITY',
    match: [
      phrases('m')`
        \bEINTEGRITY\b  |  \bECOMPROMISED\b  |  (?:ENOENT|EEXIST).{0,300}_cacache
        ERR_PNPM_(?:TARBALL_INTEGRITY|MODIFIED_DEPENDENCY)  |  ^npm (?:error|ERR!) code ENOTEMPTY`,
      phrases()`
        Cannot find (?:module|package) .{0,300}[\\/]bunx-\d  |  The wheel is invalid
        Failed to install: .{0,300}\s+Caused by: failed to (?:hardlink|clone|read directory)(?!.*(?:denied|os error (?:5|32)\)))`,
      phrases('i')`
        Failed to (?:read from|deserialize|write to) (?:the )?(?:distribution |client )?cache(?![\s\S]*(?:Permission denied|No space))
        failed to (?:open|read)[^\n]{0,300}uv[\\/](?:cache[\\/])?archive-v`,
    ],
    summary: "The package manager's cache is damaged<< at {path}>>.",
    fix: 'Clear it ("npm cache verify", "pnpm store prune" or "uv cache clean") and start the server again.',
  },
  {
    cause: 'runtime-version',
    example: 'error: No interpreter found for Python >=3.12',
    match: [
      /Python\s+version\s+\([^)]{1,40}\)\s+does\s+not\s+satisfy\s+(?<wanted>Python[^\s,]{1,40})/,
      /requires a different Python: \S+ not in '(?<wanted>[^'\n]{1,40})'/,
      /No interpreter found for (?<wanted>Python \S{1,40})/,
      /incompatible with the project's Python requirement: `(?<wanted>[^`\n]{1,40})`/,
      /You're using (?<running>CPython [\d.]+).{0,300}only\s+has\s+wheels/s,
      /no\s+wheels\s+with\s+a\s+matching\s+Python|newer than PyO3's maximum/,
    ],
    summary: 'The package needs another Python version<< ({wanted})>><< than {running}>>.',
    fix: 'Run it with a matching Python, as in "uvx --python VERSION".',
  },
  {
    cause: 'runtime-version',
    example: 'Ignored versions that require a different python version: 1.0\nNo matching distribution found for notes',
    match: /No matching distribution found|Could not find a version that satisfies/,
    when: ({ log }) => log.includes('require a different python version'),
    summary: 'Every release of the package requires a different Python version.',
    fix: 'Install it with a newer Python.',
  },
  {
    cause: 'auth-required',
    example: 'npm error code E401',
    match: [/\bcode (?<error>E401|E403|ENEEDAUTH|EOTP)\b/, /(?<error>ERR_PNPM_FETCH_40[13])/],
    summary: 'The package registry refused your credentials ({error}).',
    fix: 'Run "npm login" for that registry, or renew its token in .npmrc. The server\'s own key is not at fault.',
  },
  {
    cause: 'auth-required',
    example: 'hint: An index URL (https://index.example.com) returned a 403 Forbidden error',
    match: /index URL .{0,300}(?:lack\s+of\s+valid\s+authentication|returned a 403)/s,
    summary: 'The package index<< at {peer}>> refused your credentials.',
    fix: "Give uv valid credentials for that index. The server's own key is not at fault.",
  },
  {
    cause: 'package-not-found',
    example: 'npm error notarget No matching version found for notes@9.9.9.',
    match: [
      /No matching version found for (?<name>\S{1,200}?)\.?(?:\s|$)/,
      /there\s+is\s+no\s+version\s+of\s+(?<name>\S{1,200})/,
      /No version matching "[^"\n]{1,60}" found for specifier "(?<name>[^"\n]{1,200})"/,
      /No versions available for (?<name>\S{1,200})/,
      /manifest for (?<name>\S{1,300}) not found/,
      phrases()`
        \bcode (?:ETARGET|ENOVERSIONS)\b  |  manifest unknown  |  no matching manifest for
        Couldn't find any versions for  |  unknown revision  |  no matching versions for query`,
    ],
    summary: 'The registry has no such version of {name|the package}<< (asked for as {package})>>.',
    fix: 'Choose a version or tag that exists.',
  },
  {
    cause: 'package-not-found',
    example: 'docker: Error response from daemon: pull access denied for acme/notes',
    match: [
      /pull access denied for (?<name>[^\s,]{1,300})/,
      /(?:repository|failed to resolve reference) "?(?<name>[^\s"]{1,300})"?:? .{0,300}not found/,
      /No such image: (?<name>\S{1,300})/,
      phrases('m')`
        requested access to the resource is denied  |  name unknown:[ ]  |  image not known
        did not resolve to an alias  |  Error response from daemon: .{0,300}: denied\.?$`,
    ],
    summary: 'The image {name|that was asked for}<< ({package})>> does not exist, or is private.',
    fix: 'Correct its name, or run "docker login" if it is private.',
  },
  {
    cause: 'package-not-found',
    example: "npm error 404 'notes-mpc@*' is not in this registry.",
    match: [
      /(?:404 +(?:The requested resource )?|^)'(?<name>[^'\n]{1,200}?)(?:@\*)?' (?:is not in th|(?<=404.{1,250})could not be found)/m,
      /Because\s+(?<name>\S{1,200})\s+was\s+not\s+found\s+in\s+the/,
      /(?:No matching distribution found for|satisfies the requirement) (?<name>\S{1,200})/,
      /npm package '(?<name>[^'\n]{1,200})' does not exist|JSR package not found/,
      /(?:ERR_PNPM_FETCH_404\s+GET|error: GET|404 Not Found - GET) \S{1,300}?\/(?<name>[^/\s]{1,200}?):? (?:- 404|Not Found|- |$)/m,
      /error: package "(?<name>[^"\n]{1,200})" not found/,
      /Could not find a valid gem '(?<name>[^'\n]{1,200})'/,
      /could not find `(?<name>[^`\n]{1,200})` in registry/,
      /(?<name>\S{1,200}) is not found in NuGet feeds/,
      /^error (?:Error: |An unexpected error occurred: ")?https?:\S{1,300}\/(?<name>[^/\s]{1,200}): Not found/m,
      /\bcode E404\b|YN0035.{0,200}not found|Repository not found|go: .{0,400}404 Not Found/i,
    ],
    summary: 'The registry has no package {name|of that name}<< (asked for as {package})>>.',
    fix: 'Correct the name, and check whether it is an npm or a Python package. A private one needs its registry and a login, and one that was never published must be installed from its source.',
  },
];

/** The server is there, and something that it imports is not. */
export const DEPENDENCY_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'missing-dependency',
    example: "ModuleNotFoundError: No module named 'mcp.server.fastmcp'",
    match: [
      /No module named '(?<name>mcp\.[\w.]{1,200})'/,
      /cannot import name '(?<name>\w{1,100})' from 'mcp\b/,
      /AttributeError: '(?:Server|FastMCP|MCPServer)' object has no attribute '(?<name>[a-z]\w{0,100})'/,
      /(?:FastMCP|MCPServer|Server)(?:\.\w{1,40})?\(\) (?:got an unexpected keyword argument|no longer accepts) ['`](?<name>\w{1,100})/,
    ],
    summary: 'The installed MCP SDK has no {name}, so the server was written for another version of it.',
    fix: PIN_THE_SDK,
  },
  {
    cause: 'missing-dependency',
    example:
      'ValidationError: 2 validation errors for Settings\nlog_level\n  Field required\nsse_path\n  Field required',
    match: /validation errors for Settings\b/,
    when: (_log, whole) => (whole.match(SDK_SETTINGS)?.length ?? 0) > 1,
    summary:
      "The server builds the MCP SDK's Settings as another version of the SDK took them. No variable is missing.",
    fix: PIN_THE_SDK,
  },
  {
    cause: 'missing-dependency',
    example: { stderr: "ModuleNotFoundError: No module named 'yaml'", command: 'uvx', args: ['notes'], exitCode: 1 },
    match: /No module named '(?<name>\w{1,100})'/,
    when: ({ program }, whole) => program === 'uvx' || /uv[\\/](?:cache[\\/])?archive-v/.test(whole),
    summary: 'The server imports the Python module {name}, which was not installed with its package.',
    fix: 'Upgrade the server, or add the package that provides {name} before its name, as in: uvx --with PACKAGE.',
  },
  {
    cause: 'missing-dependency',
    example: "ModuleNotFoundError: No module named 'yaml'",
    match: [/No module named '?(?<name>[\w.-]{1,200})/, /No package metadata was found for (?<name>\S{1,200})/],
    summary: 'The Python module {name} is not installed for the interpreter that runs the server.',
    fix: 'Install the package that provides {name} for that interpreter (python -m pip install), or point "command" at the virtual environment that has it.',
  },
  {
    cause: 'missing-dependency',
    example: "ImportError: cannot import name 'Legacy' from 'httpx'",
    match: [
      /cannot import name '(?<name>\w{1,100})' from/,
      /does not provide an export named '(?<name>[^'\n]{1,100})'/,
      /Package subpath '(?<name>[^'\n]{1,200})' is not defined/,
      /Named export '(?<name>[^'\n]{1,100})' not found/,
      /AttributeError: module '(?:mcp|fastmcp|pydantic|anyio|httpx)[\w.]{0,60}' has no attribute '(?<name>\w{1,100})'/,
      /TypeError: cannot specify both default and (?<name>default_factory)/,
      /\b(?:Async)?Client\.__init__\(\) got an unexpected keyword argument '(?<name>\w{1,100})'/,
      /NoSuchMethodError: (?<name>.{1,200})/,
    ],
    summary: 'A dependency is installed in a version that lacks {name}.',
    fix: "Reinstall the server's dependencies at the versions that it was written for, or upgrade the server.",
  },
  {
    cause: 'missing-dependency',
    example: 'TypeError: shape._parse is not a function',
    match: /\b(?<name>_parse(?:Sync|Async)?) is not a function/,
    summary: 'The server and its MCP SDK use different major versions of zod, one of which lacks {name}.',
    fix: 'Upgrade the MCP SDK, or install the zod version that it was written for.',
  },
  {
    cause: 'missing-dependency',
    example: "Error: Cannot find package 'hono' imported from /srv/index.js",
    match: NODE_IMPORT,
    summary: 'The server imports {name}, which is not installed.',
    fix: 'Run "npm install" in the server\'s folder, and build it if the file is its own.',
  },
  {
    cause: 'missing-dependency',
    example: 'Error: Could not find Chrome (ver. 131.0.6778.85).',
    match: [
      /Executable doesn't exist at (?<name>.{1,300})/,
      /Could not find (?<name>Chrome|Chromium|Google Chrome)/,
      /Chromium distribution '(?<name>[\w-]+)' is not found/,
    ],
    summary: 'The browser that the server drives is not installed: {name}.',
    fix: 'Install it, as with "npx playwright install", or give the server the path of one.',
  },
  {
    cause: 'missing-dependency',
    example: 'chrome: error while loading shared libraries: libnss3.so: cannot open shared object file',
    match: [
      /(?<![\w.+-])(?<name>[\w.+-]{1,200}): cannot open shared object file/,
      /(?:Library not loaded:|Error loading shared library|DLL load failed while importing) (?<name>[^\s:]{1,300})/,
      /(?:NoClassDefFoundError|ClassNotFoundException): (?<name>\S{1,300})/,
      /Could not load file or assembly '(?<name>[^,'\n]{1,200})/,
      /cannot load such file -- (?<name>\S{1,200})/,
      /Could not find (?:gem )?'?(?<name>[^\s']{1,200}).{0,200}(?:locally installed gems|in any of the|total gem)/,
      /no required module provides package (?<name>[^\s;]{1,300})/,
      /Can't locate (?<name>\S{1,200}) in @INC/,
      /(?<name>Microsoft Visual C\+\+) [\d.]+ or greater is required|linker `(?:cc|link\.exe)` not found/,
      /\b(?:[Pp]ackage|[Mm]odule|[Ll]ibrary|[Dd]ependency) ['"`](?<name>[^'"`\s]{1,200})['"`] (?:is |was |could )?not (?:be )?(?:found|installed)/,
      /ENOENT.{0,400}node_modules[\\/](?<name>(?:@[\w.-]+[\\/])?[\w.-]+)[\\/]package\.json/,
      /\b[Pp]lease install (?!(?:it|them|the|your|an?|and|or|from|with|using|via|node|python|java|uv|docker|git)\b)(?<name>[a-z@][\w@/.-]{0,100}\w)/,
      /Can't open lib '(?<name>[^'\n]{1,200})'|ERR_DLOPEN_FAILED|NoSuchModuleError/,
      /Failed opening required '(?<name>[^'\n]{1,300})'/,
      /Could not locate the bindings file(?:[\s\S]{0,500}?[\\/](?<name>[\w.-]{1,100}\.node)\b)?/,
      /Cannot find native binding|Failed to load native (?:binding|module)|Could not load the "[\w-]+" module|^gyp ERR!|gyp ERR! /m,
      /\bImportError: |\bpip3? install \S|Failed to build[ :]+[`\w]|build_wheel` failed|No solution found when resolving|\bERESOLVE\b/,
    ],
    summary: 'The server needs {name|a library}, which is missing or could not be built.',
    fix: "Install {name|it}, or reinstall the server's dependencies on this machine.",
  },
];
