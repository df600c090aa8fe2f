import { createContext, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { ToolToTry } from '../../../../src/operations/catalog/try-tool.ts';
import type { StatusRow } from '../../../../src/operations/supervision/status.ts';
import { openDialog } from '../../base/dialogs.tsx';
import { unlockedRequest } from '../../data/requests.ts';
import { queryString } from '../../data/route.ts';
import { selectorOf } from '../../parts/buttons.tsx';
import { INFO } from '../../ui/badge.tsx';
import { VerbButton } from '../../ui/button.tsx';
import { Note } from '../../ui/layout.tsx';
import { TryForm } from './form.tsx';

/** The copy whose tools are listed. A package that was only inspected has none. */
export const TriedCopy = createContext<StatusRow | null>(null);

async function openTry(row: StatusRow, name: string): Promise<void> {
  const selector = { ...selectorOf(row), tool: name };
  const tool = await unlockedRequest<ToolToTry>(`/api/tool${queryString({ ...selector, relay: row.relay })}`);
  const hidden = `Your config hides this tool${row.client ? ` from ${row.client}` : ''}, so it cannot be called. To try it, first switch it on in the list of tools.`;
  void openDialog(
    `Try ${name}`,
    () => (tool.shown ? <TryForm selector={selector} tool={tool} /> : <Note look={INFO}>{hidden}</Note>),
    tool.shown ? 'wide' : 'narrow',
  );
}

export function TryButton({ tool }: { tool: string }): VNode | null {
  const row = useContext(TriedCopy);
  return row && <VerbButton verb="Try" of={tool} onClick={() => openTry(row, tool)} />;
}
