// On Windows a package's bin is a batch file that names its script, where other systems have a link.
import { dirname, join } from 'node:path';
import { readText } from '../system/disk.ts';

/** The last line of npm's shims, and of pnpm's and Yarn's. */
const TARGET = /"%(?:dp0%|~dp0)\\([^"%]+)"\s+%\*/;
/** All that npm writes for a script whose #! line asks for Node and nothing more. */
const FOR_NODE = new RegExp(
  `^(?:${[
    '@ECHO off|GOTO start|:find_dp0|SET dp0=%~dp0|EXIT /b|:start|SETLOCAL|CALL :find_dp0|\\)(?: ELSE \\()?|',
    'IF EXIST "%dp0%.node\\.exe" \\(|SET "_prog=(?:node|%dp0%.node\\.exe)"|SET PATHEXT=\\S+',
    'endLocal & goto #_undefined_# 2>NUL \\|\\| title %COMSPEC% & (?:set PATHEXT=\\S+ & )?"%_prog%" +"[^"]+" %\\*',
  ].join('|')})$`,
);

export interface Shim {
  script: string;
  /** It does nothing but give the script and its arguments to Node. */
  onlyRunsNode: boolean;
}

/** Undefined for any other file. */
export function readShim(file: string): Shim | undefined {
  const text = (/\.cmd$/i.test(file) && readText(file)) || '';
  const target = TARGET.exec(text)?.[1];
  if (target === undefined) return undefined;
  const onlyRunsNode = text.split('\n').every((line) => FOR_NODE.test(line.trim()));
  return { script: join(dirname(file), target), onlyRunsNode };
}
