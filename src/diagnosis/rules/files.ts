import { CHOOSE_FOLDER } from '../client-advice.ts';
import { phrases } from '../phrases.ts';
import type { DiagnosisRule } from '../rule.ts';

const DENIED = phrases('i')`
  \bEACCES\b  |  \bEPERM\b  |  permission denied(?! \(publickey| for (?:table|schema|database|relation))
  operation not permitted  |  Access is denied  |  Access to the path .{1,300} is denied  |  PermissionError
  AccessDeniedException  |  UnauthorizedAccessException
  \b(?:WinError (?:5|740|1260|1314)|os error (?:13|740|1260|1314|4551))\b  |  (?<!output error )\(os error 5\)`;

/** The entry script or a data file is missing, which runtimes word like a missing import. */
export const SCRIPT_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'bad-path',
    example: "Error: Cannot find module '/srv/keys.json'",
    match: /Cannot find module '(?<name>(?:\/|[A-Za-z]:[\\/])[^'\n]{1,400}(?<!package)\.json)'/,
    summary: 'The server needs the file {name}, which is not there.',
    fix: "Create it, or give its absolute path in the server's settings.",
    startupOnly: true,
  },
  {
    cause: 'bad-path',
    example: 'Could not execute because the specified command or file was not found.',
    match: /specified command or file was not found/,
    summary: 'dotnet could not find {firstArgument|the file or command that it was given}.',
    fix: 'Correct the path in "args" and make it absolute, or build the server.',
    startupOnly: true,
  },
  {
    cause: 'bad-path',
    example: "python3: can't open file '/srv/main.py': [Errno 2] No such file or directory",
    match: [
      /Cannot find module '(?<name>(?:\/|[A-Za-z]:[\\/])[^'\n]{1,400})'(?! imported from| from '\/)(?![\s\S]*Require stack)/,
      /Cannot find module '(?<name>[^'\n]{1,400})' imported from \S{0,400}[\\/]$/m,
      /can't open file '(?<name>[^'\n]{1,400})'(?!.*Errno 1?3?\])/,
      /can't find '__main__' module in '(?<name>[^'\n]{1,400})'/,
      /code: 'MODULE_NOT_FOUND',\s+requireStack: \[\]/,
      /Can't open perl script "(?<name>[^"\n]{1,400})": No such/,
      /(?:Unable to access|Invalid or corrupt) jarfile (?<name>.{1,400})/,
      /^node: (?<name>\S{1,400}): not found/m,
      /error: Module not found "(?<name>[^"\n]{1,400})"\.?$(?!\n\s+at )/m,
      /Could not open input file: (?<name>.{1,400})/,
      /ruby: No such file or directory -- (?<name>.{1,400}) \(LoadError/,
      /Project file does not exist\.\s+Switch: (?<name>.{1,400})/,
      /(?:The application(?: to execute)?|provided file path|Project file) (?:'(?<name>[^'\n]{1,400})' )?does not exist/,
    ],
    summary: "The server's script {name|that the command names} does not exist.",
    fix: 'Correct the path in "args" and make it absolute, or build the server if the file is build output.',
    startupOnly: true,
  },
];

/** A file or folder is missing, or closed to this user. */
export const FILE_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'permission-denied',
    example: 'npm error Your cache folder contains root-owned files',
    match: [DENIED, /cache folder contains root-owned files/],
    when: (_log, whole) => /^npm (?:error|ERR!)|\.cache[\\/]uv|initialize cache/m.test(whole),
    summary: 'The package manager may not write to {path|its cache}.',
    fix: 'Give the folder back to your user with chown -R; an earlier run under sudo usually causes this.',
  },
  {
    cause: 'permission-denied',
    example: 'Error: listen EACCES: permission denied 0.0.0.0:443',
    match: /listen EACCES|bind: permission denied|bind on address.{0,80}permission denied|WinError 10013/i,
    summary: 'The server may not listen on port {port|that it chose}.',
    fix: 'Choose a port above 1023 that the system has not reserved.',
  },
  {
    cause: 'permission-denied',
    example: 'sh: 1: /srv/notes: Permission denied',
    match: [
      /\bspawn(?:Sync)? (?<name>.{1,300}?) (?:EACCES|EPERM)/,
      /(?:\b(?:ba|da|z)?sh|\benv|: line \d+|: \d+|exec): ['‘]?(?<name>[^:\n'’]{1,300})['’]?: Permission denied/,
      /\bzsh(?::\d+)?: permission denied: (?<name>.{1,300})/,
      /(?:fork\/exec |exec: ")(?<name>[^:"\n]{1,300})"?: permission denied/,
    ],
    summary: 'The file {name} may not be executed.',
    fix: 'Run chmod +x on {name}, or start it through its interpreter. Check that it is not a folder.',
  },
  {
    cause: 'permission-denied',
    example: 'NotCapable: Requires env access to "NOTES_DIR", run again with the --allow-env flag',
    match: [
      /Requires (?<kind>\w+) access(?: to [^,\n]{1,300})?, run again with the (?<flag>--[\w-]+)/,
      /Access to this API has been restricted\. Use (?<flag>--[\w-]+)/,
    ],
    summary: "The runtime's sandbox denied the server<< {kind}>> access.",
    fix: 'Add {flag} to the arguments.',
  },
  {
    cause: 'permission-denied',
    example: "PermissionError: [Errno 13] Permission denied: '/var/notes'",
    match: [DENIED, /attempt to write a readonly database/],
    summary: 'The server was denied access to {path|a file}.',
    fix: "Correct the owner or mode of {path|that file}, or use another place. On macOS, also check the client's access under Privacy & Security.",
  },
  {
    cause: 'bad-path',
    example: "Error: ENOENT: no such file or directory, mkdir '/data'",
    match: [/\bEROFS\b|Read-only file system/i, /ENOENT: no such file or directory, mkdir '\/[^/'\n]{1,100}'/],
    summary: 'The server tried to write to {path|a folder} where nothing can be written.',
    fix: `Start it in a writable folder, give it an absolute path, or upgrade it: desktop clients start servers in /. ${CHOOSE_FOLDER}`,
    startupOnly: true,
  },
  {
    cause: 'bad-path',
    example: 'Error: ENOENT: no such file or directory, uv_cwd',
    match:
      /\buv_cwd\b|getcwd\b.{0,60}(?:fail|cannot|No such)|Current directory does not exist|The directory name is invalid/,
    summary: 'The working directory no longer exists.',
    fix: `Start the client, or the server, in a folder that exists. ${CHOOSE_FOLDER}`,
  },
  {
    cause: 'bad-path',
    example: 'Error: None of the specified directories are accessible',
    match: /None of the specified directories are accessible/,
    summary: 'None of the folders in the arguments exists<<, such as {earlierPath}>>.',
    fix: 'Create the folder, or correct it in "args".',
  },
  {
    cause: 'bad-path',
    example: 'sqlite3.OperationalError: unable to open database file',
    match: [
      phrases('i')`
        \bENOENT\b  |  \bENOTDIR\b  |  \bEISDIR\b  |  no such file or directory  |  (?:File|Directory)NotFound
        NoSuch(?:File|Path)  |  NotADirectoryError  |  IsADirectoryError`,
      /cannot find the (?:path|file) specified|Could not find (?:a part of the path|file)|\(os error [23]\)/,
      /\b(?:path|directory|folder|file|dir|vault|root|repository|workspace)\b.{0,300}\b(?:does not exist|doesn't exist|not found|not accessible)/i,
      /(?<![\w:/])(?:\/|[A-Z]:\\)\S{1,300} (?:does not exist|is not a (?:valid )?(?:directory|folder|file|git repository))/i,
      /not a (?:valid )?git repository|InvalidGitRepositoryError|Error accessing directory/i,
      /unable to open database file|SQLITE_CANTOPEN|Cannot open database because the directory/,
      phrases()`
        No \`?pyproject\.toml\`? found  |  could not find \`Cargo\.toml\`  |  go\.mod file not found  |  Mounts denied
        error while creating mount source path  |  Distribution not found at  |  Couldn't find a project to run
        invalid mount config`,
    ],
    summary: 'The server needs {missingPath|a file or folder}, which is not there.',
    fix: "Create it, or correct the path in the server's config. Use an absolute path without ~, since clients choose their own working directory.",
    startupOnly: true,
  },
];
