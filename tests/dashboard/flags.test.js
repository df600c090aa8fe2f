import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '..', '..');
const codeOf = (file) => readFileSync(join(ROOT, file), 'utf8').replace(/^\s*(?:\/\/|\/?\*).*$/gm, '');

/** Every flag and command in code that the page can reach, with the reason why the page has no button for it. */
const EXCEPTIONS = {
  'It words a way for each front, or says "press …" to the page': {
    'src/config/own-command.ts': '…',
    'src/config/way-text.ts': '--force --force --prefer --update --replace --with-secrets …',
    'src/operations/advice.ts': '…',
    'src/servers/evidence/preflight.ts': 'adopt',
    'src/servers/pins.ts': 'pin',
  },
  'Only an assistant or the command line gets there, or the page leaves that field out': {
    'src/inspect/target.ts': 'inspect inspect',
    'src/operations/inventory/edit-server.ts': '…',
    'src/operations/inventory/limits.ts': '…',
    'src/operations/inventory/save-server.ts': '…',
    'src/operations/inventory/server-key.ts': 'import apply secret',
    'src/operations/projects/change-set.ts': '…',
    'src/operations/repair/repair.ts': 'repair',
    'src/operations/supervision/savings.ts': 'edit',
    'src/operations/sync/import.ts': 'import import import',
    'src/operations/versions/moves.ts': 'update',
    'src/operations/versions/update.ts': 'update',
  },
  'Only the command line logs in, turns autostart on, installs us anew, or picks a state folder': {
    'src/launcher/messages.ts': '--write',
    'src/launcher/windows/files.ts': '--home',
    'src/operations/install/install.ts': 'install login',
    'src/operations/inventory/patch-server.ts': '--home',
    'src/store/addon.ts': 'adopt',
    'src/sync/adopt/adopt.ts': 'login',
    'src/sync/adopt/jobs.ts': 'login',
    'src/sync/entries/desired.ts': 'autostart',
    'src/sync/entries/relay-argv.ts': '--home',
    'src/transports/http/endpoint.ts': 'login',
  },
  'A relay says it in a failed call, and the page quotes that': {
    'src/config/release-step.ts': 'apply release',
    'src/relay/host/diagnose.ts': 'services',
    'src/relay/host/tool-policy.ts': 'pin',
  },
  "The flag is another program's, or belongs in an entry or a script": {
    'src/core/run-arguments.ts': '--lazy --eager --url --transport --header-env',
    'src/diagnosis/rules/arguments.ts': '--from --help --help',
    'src/diagnosis/rules/by-words/statements.ts': '--help',
    'src/diagnosis/rules/by-words/subjects.ts': '--help',
    'src/diagnosis/rules/resources.ts': '--name',
    'src/diagnosis/steps/ending.ts': '--transport',
    'src/inspect/npm-settings.ts': '--json',
    'src/inspect/run/step.ts': '--from',
    'src/launcher/posix-script.ts': '--home',
    'src/repair/finders/options.ts': '--from --transport',
  },
};

/** The page's own code, all that its requests run, and the parts of a relay whose words are stored. */
function reachedFiles() {
  const relay = ['src/relay/host/diagnose.ts', 'src/relay/host/tool-policy.ts', 'src/transports/http/endpoint.ts'];
  const files = new Set(['dashboard/page/main.tsx', 'dashboard/server/api/routes.ts', ...relay]);
  for (const file of files)
    for (const [, path] of codeOf(file).matchAll(/^(?:import|export) (?!type )[^;]*? from '(\.[^']+\.tsx?)'/gm))
      files.add(posix.join(posix.dirname(file), path));
  return [...files];
}

function ownFlags() {
  const files = readdirSync(join(ROOT, 'src/cli'), { recursive: true }).filter((name) => name.endsWith('.ts'));
  return new Set(files.flatMap((name) => codeOf(join('src/cli', name)).match(/(?<='(?:-\w, )?)--[a-z-]+/g) ?? []));
}

/** A flag alone in its quotes is an argument of some program. One among other words is advice. */
function mentionsIn(code, flags) {
  const inWords = code.match(/(?<= )--[a-z-]+|(?<=['"`])--[a-z-]+(?= )/g) ?? [];
  const commands = [...code.matchAll(/ownCommand\(\s*(?:'([a-z-]+)')?/g)].map(([, name = '…']) => name);
  return [...inWords.filter((flag) => flags.has(flag)), ...commands];
}

test('the search finds a flag or a command in a message', () => {
  const code = "throw new UserError(`Add --force, or run ${ownCommand('undo', '--skip')}.`); spawn('rm', ['--force']);";
  expect(mentionsIn(code, ownFlags())).toEqual(['--force', 'undo']);
});

test('no message that can reach the page names a flag or a command: give it a Way (src/core/ways.ts)', () => {
  const flags = ownFlags();
  const found = reachedFiles().map((file) => [file, mentionsIn(codeOf(file), flags).join(' ')]);
  const excepted = Object.values(EXCEPTIONS).flatMap(Object.entries);
  expect(Object.fromEntries(found.filter(([, mentions]) => mentions))).toEqual(Object.fromEntries(excepted));
});
