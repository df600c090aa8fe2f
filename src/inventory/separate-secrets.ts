import { readMarks } from '../config/secrets-redactor.ts';
import type { DefinitionFields } from '../core/definition.ts';
import { mapStrings } from '../core/json.ts';
import { slotsWithSecrets, valueFor } from './secret-slots.ts';
import { usersOfSecret } from './secret-users.ts';
import { extractSecrets, referencedSecrets } from './secrets.ts';

type Secrets = Record<string, string>;

/** The program or the host that gets a definition's secrets. */
const receiverOf = ({ command, url = '' }: DefinitionFields): string | undefined =>
  command ?? /^\w+:\/\/(?:[^/?#]*@)?([^/?#]*)/.exec(url)?.[1];

/**
 * An entry with references in place of its literal secrets, and the values to store. A key that takes the place of one
 * in `old` keeps that one's name, unless something else uses that, or the entry now leads to another program or host.
 */
export function separateSecrets<T extends DefinitionFields>(
  stateDir: string,
  server: string,
  { old, given }: { old: DefinitionFields | undefined; given: T },
  stored: Readonly<Secrets>,
): { entry: T; secrets: Secrets } {
  const marks = readMarks(stateDir);
  const extract = (entry: T, taken: Secrets) => extractSecrets(server, entry, taken, marks);
  const plain = extract(given, stored);
  if (!old) return plain;
  const isSameReceiver = receiverOf(old) === undefined || receiverOf(old) === receiverOf(given);
  const kept = referencedSecrets(given);
  const isItsOwn = (name: string): boolean => {
    const { servers, services, httpClients, trashed } = usersOfSecret(stateDir, name);
    servers.delete(server);
    // An undo of a removal leaves the very entry in the trash.
    const removed = trashed.filter((entry) => JSON.stringify(entry) !== JSON.stringify(old));
    return servers.size + services.length + httpClients.length + removed.length === 0 && !kept.includes(name);
  };
  const [before, labels] = [slotsWithSecrets(old), slotsWithSecrets(plain.entry).map(({ label }) => label)];
  const replaced: Secrets = {};
  const keepName = (text: string, label: string): string => {
    const [slot, rival] = before.filter((one) => one.label === label && valueFor(one, text));
    const found = slot && !rival ? valueFor(slot, text) : undefined;
    if (!slot || !found) return text;
    const { name, value } = found;
    if (stored[name] === value) return slot.text;
    const isFree = isSameReceiver && isItsOwn(name) && (replaced[name] ?? value) === value;
    if (!isFree || !labels.includes(label)) return text;
    replaced[name] = value;
    return slot.text;
  };
  const { args, env, url, headers } = given;
  const renamed = Object.entries(mapStrings({ args, env, url, headers }, keepName)).filter(([, value]) => value);
  const { entry, secrets } = extract({ ...given, ...Object.fromEntries(renamed) }, { ...stored, ...replaced });
  return { entry, secrets: { ...replaced, ...secrets } };
}
