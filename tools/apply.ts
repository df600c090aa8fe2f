import * as z from 'zod';
import { forAssistant } from '../src/config/way-text.ts';
import { UsageError } from '../src/core/errors.ts';
import { truncate } from '../src/core/text.ts';
import { withConsentToLifts } from '../src/operations/inventory/limits.ts';
import { undoWithConsent } from '../src/operations/inventory/undo-consent.ts';
import { adopt, release } from '../src/operations/sync/adopt.ts';
import { apply } from '../src/operations/sync/apply.ts';
import { importServers } from '../src/operations/sync/import.ts';
import { isProblem, type Plan } from '../src/sync/engine/plan.ts';
import { importText, type NextSteps, planText, undoText } from '../src/views/sync.ts';
import { defineTool, type ToolAnswer } from './shared/tool.ts';

const NEXT: NextSteps = {
  write: 'Call again with write: true to make these changes.',
  undo: 'Action "undo" reverses it.',
};
const OPERATIONS = { adopt, apply };

const MAX_DIFF_CHARACTERS = 12_000;
const MAX_ENTRIES = 200;
const MAX_NOTICES = 60;

/** A change to many servers repeats itself, so the answer has each file's beginning, and problems before remarks. */
function answer<P extends Plan>(result: P, render: (plan: P, next: NextSteps) => string): ToolAnswer {
  const plan = forAssistant(result);
  const shareOf = (whole: number): number => Math.ceil(whole / plan.files.length);
  const files = plan.files.map((file) => ({
    ...file,
    entries: file.entries.slice(0, shareOf(MAX_ENTRIES)),
    diff: truncate(file.diff, shareOf(MAX_DIFF_CHARACTERS)),
  }));
  const notices = plan.notices.toSorted((a, b) => Number(isProblem(b)) - Number(isProblem(a))).slice(0, MAX_NOTICES);
  const shown = { ...plan, files, notices };
  const sizeOf = ({ files, notices }: Plan): number => files.flatMap(({ entries }) => entries).length + notices.length;
  const omitted = sizeOf(plan) - sizeOf(shown);
  const text = render(shown, NEXT);
  const aside =
    omitted > 0 ? ` ${omitted} more entries and notices are not shown; \`names\` or \`clients\` narrows it.` : '';
  const message = text.slice(text.lastIndexOf('\n') + 1) + aside;
  return { text: text + aside, data: { ...shown, omitted, message }, isError: !plan.ok };
}

export const applyTool = defineTool({
  name: 'mcp_apply',
  description:
    "Change clients' configs; previews unless write. adopt/release: add/remove supervision. import: clients' servers or a document into the inventory. apply: inventory to clients.",
  input: {
    action: z.enum(['adopt', 'adopt-new', 'release', 'import', 'apply', 'undo']),
    names: z.array(z.string()).optional(),
    clients: z.array(z.string()).optional(),
    document: z.string().optional(),
    prefer: z.string().optional().describe('import: client whose copy wins'),
    write: z.boolean().optional(),
  },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: false },
  async run({ action, ...request }, context) {
    if ((request.document ?? request.prefer) !== undefined && action !== 'import')
      throw new UsageError('Only import takes a document or `prefer`.');
    if (action === 'release') return answer(await withConsentToLifts(context, release, request), planText);
    if (action === 'adopt-new') return answer(await adopt(context, { ...request, onlyNew: true }), planText);
    if (action === 'import') return answer(await importServers(context, request), importText);
    if (action !== 'undo') return answer(await OPERATIONS[action](context, request), planText);
    if (request.names?.length || request.clients?.length)
      throw new UsageError('undo reverses a whole change: it takes no names or clients.');
    return answer(await undoWithConsent(context, request), undoText);
  },
});
