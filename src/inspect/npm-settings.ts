import { UserError } from '../core/errors.ts';
import { isObject, type JsonObject, stringAt, tryParseJson } from '../core/json.ts';
import type { Machine } from '../core/machine.ts';
import { isSecretName } from '../core/redaction/redactor.ts';
import type { Environment } from '../core/servers.ts';
import { oneLine, truncate } from '../core/text.ts';
import { installedProgram } from '../system/search-path.ts';

const ANSWER_MS = 30_000;

/** So that asking npm neither reaches the network nor leaves a log. */
export const QUIET_NPM = ['--no-update-notifier', '--logs-max=0'];

/** npm's configuration as it applies in the working directory. */
export interface RegistrySettings {
  /** The folder whose .npmrc is the project's. */
  project: string;
  /** npm leaves out every value that holds a credential. */
  values: JsonObject;
}

async function askNpm(args: string[], cwd: string, env: Environment): Promise<string> {
  const npm = installedProgram('npm', env);
  if (!npm) throw new UserError('npm is not on PATH, and only npm knows which registry to use.');
  const { execa } = await import('execa');
  const options = { cwd, env, extendEnv: false, reject: false, stdin: 'ignore', timeout: ANSWER_MS } as const;
  const answer = await execa(npm, [...args, ...QUIET_NPM], options);
  if (!answer.failed) return answer.stdout;
  throw new UserError(`"npm ${args.join(' ')}" failed: ${truncate(oneLine(answer.stderr || 'no answer'), 500)}`);
}

/** Asks npm itself. The relay's `loadNpmSettings` starts no process, but gives up on any unusual .npmrc. */
export async function readNpmSettings({ cwd, env }: Machine): Promise<RegistrySettings> {
  // A cloned project's .npmrc could otherwise write one of the user's secrets into the registry's address.
  const harmless = Object.fromEntries(Object.entries(env).filter(([name]) => !isSecretName(name)));
  const project = await askNpm(['prefix'], cwd, harmless);
  const values = tryParseJson(await askNpm(['config', 'list', '--json'], project, harmless));
  if (!isObject(values)) throw new UserError('"npm config list --json" did not print its settings.');
  return { project, values };
}

/** The registry that serves this package, unless npm keeps its address secret. */
export function registryFor(name: string, { values }: RegistrySettings): string | undefined {
  return stringAt(values, `${name.split('/')[0]}:registry`) ?? stringAt(values, 'registry');
}

/** The environment, with npm's own proxy and certificate settings put first. */
export function networkOf({ values }: RegistrySettings, env: Environment): Environment {
  const proxy = stringAt(values, 'https-proxy') ?? stringAt(values, 'proxy');
  const exempt = [values.noproxy ?? []].flat().join(',');
  return {
    ...env,
    ...(proxy && { https_proxy: proxy, http_proxy: proxy }),
    ...(exempt && { no_proxy: exempt }),
    SSL_CERT_FILE: stringAt(values, 'cafile') ?? env.SSL_CERT_FILE,
  };
}
