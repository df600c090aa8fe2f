import { isSecretName } from '../../core/redaction/redactor.ts';
import type { Environment } from '../../core/servers.ts';

const BASICS = /^(?:PATH|HOME|USER|LANG|TMPDIR)$/;
const CERTIFICATES = /^(?:NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA|SSL_CERT_(?:FILE|DIR)|(?:REQUESTS|CURL)_CA_BUNDLE)$/;
const PROXIES = /^(?:https?|all|no)_proxy$/i;
/** Windows starts no program without these, has other names for the basics, and finds its compilers by the last. */
const ON_WINDOWS =
  /^(?:PATH|PATHEXT|COMSPEC|SYSTEM(?:ROOT|DRIVE)|WINDIR|USER(?:PROFILE|NAME)|(?:LOCAL)?APPDATA|TE?MP|PROGRAM(?:DATA|FILES(?:\(X86\))?)|PROCESSOR_ARCHITECTURE)$/i;

/** Works on a list of URLs too, and on a proxy written without a scheme. */
const withoutCredentials = (value: string): string => value.replace(/(?<=^|\s)((?:\S{0,100}?:\/\/)?)\S*@/g, '$1');

function pick(env: Environment, wanted: (name: string) => boolean, clean = (value: string) => value): Environment {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value !== undefined && wanted(name) ? [[name, clean(value)]] : [])),
  );
}

/** All that a package's own code gets to see of the user's environment. */
export function allowedEnvironment(env: Environment, platform: NodeJS.Platform): Environment {
  const lists = platform === 'win32' ? [BASICS, CERTIFICATES, ON_WINDOWS] : [BASICS, CERTIFICATES];
  return {
    ...pick(env, (name) => lists.some((list) => list.test(name))),
    ...pick(env, (name) => PROXIES.test(name), withoutCredentials),
  };
}

/** Where uv finds packages, without the credentials. */
export function publicUvSettings(env: Environment): Environment {
  return pick(env, (name) => /^UV_(?!.*USERNAME$)/.test(name) && !isSecretName(name), withoutCredentials);
}
