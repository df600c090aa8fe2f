import type { ConfiguredServer } from '../../core/client-entries.ts';
import { UserError } from '../../core/errors.ts';
import { readClients } from '../discover.ts';
import { startAfterEdit } from './edit.ts';
import { findOrigin, namesakesOf } from './match.ts';
import { lookUpProjectEntry } from './project-entry.ts';
import type { LookupRequest, LookupResult } from './types.ts';

const RECONNECT = 'apply once the client reconnects';

function follow(request: LookupRequest, origin: ConfiguredServer): LookupResult {
  const { file, name, project } = origin;
  const { servers, problems } = readClients(request.machine);
  const entry = servers.find((server) => server.file === file && server.name === name && server.project === project);
  if (!entry) {
    const problem = problems.find((it) => it.file === file)?.message ?? `It no longer has the entry "${name}".`;
    return { origin, notFollowed: `The server was kept as it was, because of ${file}: ${problem}` };
  }
  // An edit to a project's file is new code until its client has approved it.
  if (!entry.approved) return { origin, notFollowed: `Edits to ${file} ${RECONNECT}.` };
  try {
    return { origin, start: startAfterEdit(request, origin, entry) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { origin, notFollowed: `${error.message} Edits to ${file} ${RECONNECT}.` };
  }
}

/** Finds the entry that a relay was started from, and what has become of it. */
export function lookUp(request: LookupRequest): LookupResult {
  const { machine, known, start } = request;
  if (start.run.fromProject) return lookUpProjectEntry(request);
  if ('origin' in known) return follow(request, known.origin);
  const texts = new Map([...known.files].map(([file, bytes]) => [file, Buffer.from(bytes).toString()]));
  const namesakes = namesakesOf(readClients(machine, texts).servers, start.run);
  const origin = findOrigin(namesakes, request);
  if (origin) return follow(request, origin);
  const doubt = `It is not certain which entry started this connection, so edits ${RECONNECT}.`;
  return namesakes.length > 0 ? { notFollowed: doubt } : {};
}
