import { entrySchema } from '../../config/schema.ts';
import { isObject, type JsonObject, listAt, stringAt } from '../../core/json.ts';
import { readEntries } from '../../inventory/entries.ts';
import { withValuesMissing } from '../../inventory/missing-values.ts';
import { templateOfPasted } from '../../inventory/placeholders.ts';
import { withoutAskedArguments } from '../../inventory/template.ts';
import type { Context } from '../../servers/context.ts';
import { chooseOffer, fetchRegistered, namesRegistered } from '../packages/registered.ts';

interface CompletedEntry {
  entry: JsonObject;
  /** The placeholders that it still holds. */
  toEdit: string[];
}

async function fromRegistry(
  context: Context,
  name: string,
  registered: string,
  given: JsonObject,
): Promise<CompletedEntry> {
  const { template } = chooseOffer(context, (await fetchRegistered(context, registered)).server);
  const { command: _registered, args: _args, env, headers, ...options } = given;
  const args = listAt(given, 'args');
  const { entry, toEdit } = withValuesMissing(name, args.length > 0 ? withoutAskedArguments(template) : template);
  const merged = {
    args: [...(entry.args ?? []), ...args],
    env: { ...entry.env, ...(isObject(env) && env) },
    headers: { ...entry.headers, ...(isObject(headers) && headers) },
  };
  const used = Object.fromEntries(Object.entries(merged).filter(([, value]) => Object.keys(value).length > 0));
  const result = { ...entry, ...used, ...options };
  const isLeft = (text: string): boolean => JSON.stringify(result).includes(JSON.stringify(text).slice(1, -1));
  return { entry: result, toEdit: toEdit.filter(isLeft) };
}

/**
 * What is saved for an entry as it was given. A name from the registry becomes what it starts, and in a new entry a
 * README's placeholder for a key becomes a missing secret. Nothing is run.
 */
export async function completedEntry(context: Context, name: string, given: JsonObject): Promise<CompletedEntry> {
  const command = stringAt(given, 'command');
  if (command !== undefined && namesRegistered(context, command)) return fromRegistry(context, name, command, given);
  const fields = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null && value !== undefined));
  const isNew = !readEntries(context.stateDir).has(name) && entrySchema.faultsOf(fields, []).length === 0;
  const template = isNew ? templateOfPasted(fields) : undefined;
  if (!template?.inputs.length) return { entry: given, toEdit: [] };
  const { entry, toEdit } = withValuesMissing(name, template);
  return { entry: { ...entry }, toEdit };
}
