import { isObject, type JsonObject, listAt, stringAt } from '../../core/json.ts';
import { withValuesMissing } from '../../inventory/missing-values.ts';
import { withoutAskedArguments } from '../../inventory/template.ts';
import type { Context } from '../../servers/context.ts';
import { chooseOffer, fetchRegistered, namesRegistered } from '../packages/registered.ts';

/** Where an entry's command is a name from the registry, the entry with what that stands for. Nothing is run. */
export async function withRegistryLaunch(
  context: Context,
  name: string,
  given: JsonObject,
): Promise<{ entry: JsonObject; toEdit: string[] }> {
  const command = stringAt(given, 'command');
  if (command === undefined || !namesRegistered(context, command)) return { entry: given, toEdit: [] };
  const { template } = chooseOffer(context, (await fetchRegistered(context, command)).server);
  const { command: _name, args: _args, env, headers, ...options } = given;
  const args = listAt(given, 'args');
  const { entry, toEdit } = withValuesMissing(name, args.length > 0 ? withoutAskedArguments(template) : template);
  const merged = {
    args: [...(entry.args ?? []), ...args],
    env: { ...entry.env, ...(isObject(env) && env) },
    headers: { ...entry.headers, ...(isObject(headers) && headers) },
  };
  const used = Object.entries(merged).filter(([, value]) => Object.keys(value).length > 0);
  const result = { ...entry, ...Object.fromEntries(used), ...options };
  return {
    entry: result,
    toEdit: toEdit.filter((text) => JSON.stringify(result).includes(JSON.stringify(text).slice(1, -1))),
  };
}
