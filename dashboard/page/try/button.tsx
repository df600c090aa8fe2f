import { createContext, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { ToolSelector, ToolToTry } from '../../../src/operations/catalog/try-tool.ts';
import { openDialog } from '../base/dialogs.tsx';
import { unlockedRequest } from '../data/requests.ts';
import { queryString } from '../data/route.ts';
import { INFO } from '../ui/badge.tsx';
import { VerbButton } from '../ui/button.tsx';
import { Note } from '../ui/layout.tsx';
import { TryForm } from './form.tsx';

type ListedCopy = Omit<ToolSelector, 'tool'>;

/** The copy whose tools are listed. */
export const TriedCopy = createContext<ListedCopy | null>(null);

async function openTry({ relay, ...server }: ListedCopy, name: string): Promise<void> {
  const selector = { ...server, tool: name };
  const tool = await unlockedRequest<ToolToTry>(`/api/tool${queryString({ ...selector, relay })}`);
  const hidden = `Your config hides this tool${server.client ? ` from ${server.client}` : ''}, so it cannot be called. To try it, first switch it on in the list of tools.`;
  void openDialog(
    `Try ${name}`,
    () => (tool.shown ? <TryForm selector={selector} tool={tool} /> : <Note look={INFO}>{hidden}</Note>),
    tool.shown ? 'wide' : 'narrow',
  );
}

export function TryButton({ tool }: { tool: string }): VNode | null {
  const copy = useContext(TriedCopy);
  return copy && <VerbButton verb="Try" of={tool} onClick={() => openTry(copy, tool)} />;
}
