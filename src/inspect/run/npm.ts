import { copyFileSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { withVariables } from '../../core/environment.ts';
import { UserError } from '../../core/errors.ts';
import { stringAt } from '../../core/json.ts';
import { binsOf } from '../../packages/manifest.ts';
import type { PackageTarget } from '../../packages/spec.ts';
import { readJsonObject } from '../../system/json-file.ts';
import { QUIET_NPM, type RegistrySettings } from '../npm-settings.ts';
import { chooseCommand, type Installed, type RunFolder, runStep, StepFailure } from './step.ts';

/** Settings that native addons need in order to build, and the user's choice to run no scripts at all. */
const BUILD_SETTINGS = ['nodedir', 'cafile', 'ignore-scripts'];

/** These outrank whatever the user's settings say about where and whether to install. */
const into = (folder: string): string[] => [
  `--prefix=${folder}`,
  ...['--global=false', '--location=project', '--dry-run=false', '--package-lock-only=false', '--save', '--bin-links'],
  ...['--no-audit', '--no-fund', ...QUIET_NPM],
];

function explainGit(error: unknown): never {
  const blocked =
    error instanceof StepFailure && /EALLOWGIT|git binary|syscall spawn .*none$/m.test(error.failure.stderr ?? '');
  if (!blocked) throw error;
  throw new UserError(
    'The package has a git dependency, which npm could not fetch without running its code. It was not run.',
  );
}

/** With the user's own npm settings and logins, and so with every way for the package to run code shut off. */
async function download({ spec }: PackageTarget, runFolder: RunFolder, settings: RegistrySettings): Promise<void> {
  const { folder, userEnv } = runFolder;
  const [projectSettings, copy] = [join(settings.project, '.npmrc'), join(folder, '.npmrc')];
  if (existsSync(projectSettings)) copyFileSync(projectSettings, copy);
  writeFileSync(join(folder, 'package.json'), '{"private": true}');
  // Some versions of npm build a git or folder dependency in spite of --ignore-scripts.
  const runNothing = [
    '--ignore-scripts',
    ...['git', 'script-shell'].map((name) => `--${name}=${join(folder, 'none')}`),
  ];
  const args = ['install', spec, ...into(folder), ...runNothing];
  await runStep('npm', args, withVariables(userEnv, { npm_config_allow_git: 'none' }), runFolder).catch(explainGit);
  rmSync(copy, { force: true });
}

/** npm hands its settings to the scripts that it runs, so here it reads none of the user's files. */
async function runInstallScripts(runFolder: RunFolder, { values }: RegistrySettings): Promise<void> {
  const { folder, allowed } = runFolder;
  const noFiles = ['userconfig', 'globalconfig', 'cache'].map((name) => `--${name}=${join(folder, `.${name}`)}`);
  const kept = BUILD_SETTINGS.filter((name) => values[name]).map((name) => `--${name}=${values[name]}`);
  await runStep('npm', ['rebuild', ...into(folder), ...noFiles, ...kept], allowed, runFolder);
}

/** The command of the package in this folder. */
export function packageIn(root: string, { program }: PackageTarget): Installed {
  if (!existsSync(join(root, 'package.json'))) throw new UserError(`${root} has no package.json.`);
  const manifest = readJsonObject(join(root, 'package.json'));
  const name = stringAt(manifest, 'name') ?? '';
  const file = resolve(root, chooseCommand(binsOf({ ...manifest, name }), basename(name), program));
  const version = stringAt(manifest, 'version') ?? null;
  return /\.[cm]?js$/.test(file) ? { version, command: 'node', args: [file] } : { version, command: file, args: [] };
}

export async function installFromNpm(
  target: PackageTarget,
  runFolder: RunFolder,
  settings: RegistrySettings,
): Promise<Installed> {
  runFolder.progress(`Downloading ${target.spec}`);
  await download(target, runFolder, settings);
  // Only npm knows the name inside a tarball.
  const [name = target.name] = Object.keys(readJsonObject(join(runFolder.folder, 'package.json')).dependencies ?? {});
  const installed = packageIn(join(runFolder.folder, 'node_modules', name), target);
  await runInstallScripts(runFolder, settings);
  return installed;
}
