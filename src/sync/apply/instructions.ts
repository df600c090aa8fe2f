import { join } from 'node:path';
import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import { resolvePathRule } from '../../../plugins/places.ts';
import { shortHash } from '../../core/hash.ts';
import type { Machine } from '../../core/machine.ts';
import { withoutBom } from '../../core/text.ts';
import type { Way } from '../../core/ways.ts';
import { readConfigText } from '../../system/text-file.ts';
import type { Outcome } from '../engine/editor.ts';
import type { SyncJob } from '../engine/execute.ts';
import type { LedgerStep } from '../engine/ledger.ts';
import { mentions } from '../engine/mentions.ts';
import { notice } from '../engine/plan.ts';
import { instructionsTarget, type SyncTarget } from '../engine/target.ts';

export const INSTRUCTIONS = 'INSTRUCTIONS.md';
const BEGIN = /^\uFEFF?(<!-- mcp-manager:begin (\w*)[^\n]*-->)[ \t]*\r?$/m;
const END = /^<!-- mcp-manager:end -->/m;

interface Block {
  start: number;
  end: number;
  body: string;
  /** The body no longer has the hash that the first marker states. */
  edited: boolean;
}

const normalized = (text: string): string => withoutBom(text).replaceAll('\r\n', '\n').replace(/^\n+/, '').trimEnd();
const hashOf = (body: string): string => shortHash(body).slice(0, 8);

/** What the block should say, or undefined where there should be none. */
export function readInstructions(stateDir: string): string | undefined {
  const lines = normalized(readConfigText(join(stateDir, INSTRUCTIONS)) ?? '').split('\n');
  // Text that was copied from a client's file may bring its markers along.
  return normalized(lines.filter((line) => !BEGIN.test(line) && !END.test(line)).join('\n')) || undefined;
}

function findBlock(text: string): Block | 'broken' | undefined {
  const [begin, end] = [BEGIN.exec(text), END.exec(text)];
  if (!begin && !end) return undefined;
  if (!begin || !end || end.index < begin.index) return 'broken';
  const body = normalized(text.slice(begin.index + begin[0].length, end.index));
  const start = begin.index + begin[0].indexOf('<');
  return { start, end: end.index + end[0].length, body, edited: hashOf(body) !== begin[2] };
}

function withBlock(text: string, block: Block | undefined, body: string): string {
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const begin = `<!-- mcp-manager:begin ${hashOf(body)} (edit ${INSTRUCTIONS} in its state folder, not this block) -->`;
  const lines = [begin, ...body.split('\n'), '<!-- mcp-manager:end -->'].join(eol);
  if (block) return text.slice(0, block.start) + lines + text.slice(block.end);
  if (withoutBom(text) === '') return text + lines + eol;
  return text + eol + lines + (text.endsWith('\n') ? eol : '');
}

/** The exact inverse of appending the block. */
function withoutBlock(text: string, { start, end }: Block): string {
  const [head, tail] = [text.slice(0, start), text.slice(end).replace(/^\r?\n/, '')];
  const wasSeparated = /\n\r?\n$/.test(head) || end === text.length;
  return (wasSeparated ? head.replace(/\r?\n$/, '') : head) + tail;
}

function editBlock(
  { address, client }: SyncTarget,
  text: string | undefined,
  body: string | undefined,
  mayReplace: (block: Block) => boolean,
): Outcome {
  const unchanged = { text, steps: [], claims: [], notices: [] };
  const conflict = (message: string, ...ways: Way[]): Outcome => ({
    ...unchanged,
    notices: [notice('conflict', message, { ...address, name: INSTRUCTIONS }, ...ways)],
  });
  const block = findBlock(text ?? '');
  if (block === 'broken') return conflict('One marker of its block is missing. Remove the other one.');
  if (block?.body === body) return unchanged;
  if (block && !mayReplace(block)) {
    const way = { kind: 'overwrite', name: INSTRUCTIONS, client: client.id, isForeign: false } as const;
    return conflict(`Its block was edited by hand. Copy the edit to ${INSTRUCTIONS}.`, way);
  }
  const verb = body === undefined ? 'remove' : block ? 'update' : 'add';
  const step: LedgerStep = { name: INSTRUCTIONS, project: null, verb, before: block?.body, after: body, edits: [] };
  const next = body === undefined ? block && withoutBlock(text ?? '', block) : withBlock(text ?? '', block, body);
  return { ...unchanged, text: next, steps: [step] };
}

/** Makes the marked block of a client's instructions say `body`, or removes it for undefined. */
export function instructionsJobs(
  machine: Machine,
  client: ClientDescriptor,
  body: string | undefined,
  force = false,
): SyncJob[] {
  const file = client.instructions && resolvePathRule(client.instructions, machine);
  if (!file || (body === undefined && !mentions(file, '<!-- mcp-manager:'))) return [];
  const target = instructionsTarget(machine, client, file);
  return [{ target, edit: (text) => editBlock(target, text, body, ({ edited }) => force || !edited) }];
}

export function undoInstructions(target: SyncTarget, text: string | undefined, { before, after }: LedgerStep): Outcome {
  const outcome = editBlock(target, text, before as string | undefined, ({ body }) => body === after);
  // An undo overwrites nothing.
  return { ...outcome, notices: outcome.notices.map(({ ways: _ways, ...rest }) => rest) };
}
