// A repair tries each change before it asks about the next, so it cannot be run again from the start for every answer.
import { randomUUID } from 'node:crypto';
import { UserError } from '../../core/errors.ts';
import type { ServerSelector } from '../../core/servers.ts';
import type { Consent, Context, QuestionParts } from '../../servers/context.ts';
import { repairOneOfSetup } from './apply-setup.ts';
import { repair } from './repair.ts';
import type { RepairReport } from './result.ts';

/** A change that waits to be taken back must not outlast a tab that was closed. */
const ANSWER_WITHIN_MS = 300_000;

/** Without either field it means all that a checkup finds. */
export interface RepairRequest {
  servers?: ServerSelector[];
  /** One repair of the set-up, by the summary that it was offered with. */
  setup?: string;
}

/** `id` is good for one answer. */
export type RepairTurn = { id: string; question: QuestionParts } | { repairs: RepairReport[] };

export interface RepairAnswer {
  id: string;
  /** `stop` also declines every later question. */
  answer: 'yes' | 'no' | 'stop';
  /** For the question's `needs`. */
  values?: Record<string, string>;
}

interface OpenQuestion {
  needs: readonly string[];
  reply(answer: Omit<RepairAnswer, 'id'>): Promise<RepairTurn>;
}

async function run(context: Context, { servers, setup }: RepairRequest): Promise<RepairReport[]> {
  if (setup !== undefined) return repairOneOfSetup(context, setup);
  const reports: RepairReport[] = [];
  for (const scope of servers ?? [{}]) reports.push(...(await repair(context, scope, { asksToRestart: true })).repairs);
  // Several clients may run one entry of the inventory, which the first repair has mended for all.
  const isAnyMade = reports.some(({ outcome }) => outcome === 'repaired');
  return reports.filter(({ outcome }) => !isAnyMade || outcome !== 'nothing-wrong');
}

/** Runs repairs for a front that cannot be called back: each call resolves with the next question, or with the end. */
export class RepairConversations {
  private readonly open = new Map<string, OpenQuestion>();

  begin(given: Context, request: RepairRequest): Promise<RepairTurn> {
    let tell: (turn: RepairTurn) => void;
    let last: Omit<RepairAnswer, 'id'> = { answer: 'no' };
    const nextQuestion = (): Promise<RepairTurn> =>
      new Promise((resolve) => {
        tell = resolve;
      });
    const confirm: Context['confirm'] = (words, question = { title: words, lines: [], diff: '', needs: [] }) =>
      new Promise<Consent>((resolve) => {
        if (last.answer === 'stop') return resolve('no');
        const id = randomUUID();
        const reply: OpenQuestion['reply'] = (answer) => {
          clearTimeout(expiry);
          this.open.delete(id);
          last = answer;
          resolve(answer.answer === 'yes' ? 'yes' : 'no');
          return Promise.race([nextQuestion(), end]);
        };
        const expiry = setTimeout(() => reply({ answer: 'stop' }).catch(() => {}), ANSWER_WITHIN_MS).unref();
        this.open.set(id, { needs: question.needs, reply });
        tell({ id, question });
      });
    const first = nextQuestion();
    // A trial that has begun is seen through, though the request that began it is given up.
    const context = { ...given, confirm, askValues: async () => last.values, signal: undefined };
    const end = run(context, request).then((repairs) => ({ repairs }));
    return Promise.race([first, end]);
  }

  answer({ id, answer, values = {} }: RepairAnswer): Promise<RepairTurn> {
    const question = this.open.get(id);
    if (!question) throw new UserError('This repair is no longer waiting for an answer. Start it again.');
    const given = question.needs.map((name) => [name, values[name]?.trim() ?? ''] as const);
    const [lacking] = given.find(([, value]) => value === '') ?? [];
    if (answer === 'yes' && lacking !== undefined) throw new UserError(`Give a value for ${lacking}.`);
    return question.reply({ answer, values: Object.fromEntries(given) });
  }
}
