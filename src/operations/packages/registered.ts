import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError, UserError } from '../../core/errors.ts';
import { stringAt } from '../../core/json.ts';
import { REFERENCE } from '../../core/references.ts';
import type { Registered } from '../../inspect/lookup/mcp-registry.ts';
import { isRegistryName, offersOf, type PackageKind, type ServerOffer } from '../../inspect/lookup/server-json.ts';
import { fillTemplate } from '../../inventory/template.ts';
import type { Context } from '../../servers/context.ts';
import { installedProgram } from '../../system/search-path.ts';
import { usingLookup } from './discover-packages.ts';

/** `io.github.someone/notes`, with or without `@VERSION`. A file of that name is a program. */
export function namesRegistered({ cwd }: Context, text: string): boolean {
  return isRegistryName(text.replace(/@[\w.+-]+$/, '')) && !existsSync(resolve(cwd, text));
}

export function fetchRegistered(context: Context, text: string, version?: string): Promise<Registered> {
  const [name = '', attached] = text.split('@');
  return usingLookup(context, (lookup) => lookup.registered(name, version ?? attached));
}

/** A publisher's text would be filled in at every start, and so could ask for any of the user's secrets. */
export function checkedOffer(offer: ServerOffer): ServerOffer {
  const { template } = offer;
  const defaults = new Map(template.inputs.map((input) => [input.name, input.default ?? '']));
  const [reference] = JSON.stringify([template, fillTemplate(template, defaults)]).match(REFERENCE) ?? [];
  if (reference) throw new UserError(`The registry's entry refers to ${reference} on your machine, so it is not used.`);
  return offer;
}

/** The first way to start it that this machine has the program for. */
export function chooseOffer({ env }: Context, server: unknown, via?: PackageKind): ServerOffer {
  const name = stringAt(server, 'name');
  const offers = offersOf(server);
  if (offers.length === 0) {
    const kinds = 'an npm, Python, container or NuGet package that speaks stdio, nor a URL';
    throw new UserError(`The registry has for ${name} neither ${kinds}. Follow its own instructions.`);
  }
  const wanted = offers.filter(({ kind }) => kind === (via ?? kind));
  const runs = ({ template: { entry } }: ServerOffer): boolean =>
    !entry.command || !!installedProgram(entry.command, env);
  const offer = wanted.find(runs) ?? wanted[0];
  if (offer) return checkedOffer(offer);
  throw new UsageError(`${name} is offered only as ${[...new Set(offers.map(({ kind }) => kind))].join(', ')}.`);
}
