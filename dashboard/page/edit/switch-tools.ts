import type { ClientSwitches } from '../../../src/operations/inventory/edit/tool-switches.ts';
import type { ReviewedEdit } from '../../../src/operations/inventory/edit-server.ts';
import { act } from '../data/requests.ts';
import { type EditInput, showEdit } from './review-edit.tsx';

function requestFor(name: string, target: ClientSwitches, tools: string[], isShown: boolean): EditInput {
  const place = { name, client: target.client, project: target.project ?? undefined, userWide: true };
  if (!isShown) return { ...place, hide: tools };
  const patterns = target.hidden.flatMap((hidden) => (tools.includes(hidden.name) ? hidden.patterns : []));
  return { ...place, show: [...new Set([...tools, ...patterns])], splitsLists: true };
}

/**
 * Hides or shows tools in one client. The click is the user's yes to just that, in our own config. Anything more, such
 * as a change to a client's file or the end of a pattern, is shown first. Resolves with whether it was saved.
 */
export async function switchTools(
  name: string,
  target: ClientSwitches,
  tools: string[],
  isShown: boolean,
  onSaved: (edit: ReviewedEdit) => void,
): Promise<boolean> {
  const request = requestFor(name, target, tools, isShown);
  const preview = await act('edit', request);
  if (preview.outcome === 'unchanged' && preview.ok) return true;
  const patterns = request.show?.filter((rule) => !tools.includes(rule)) ?? [];
  if (patterns.length > 0)
    return showEdit(request, preview, `This drops ${patterns.join(', ')}, so each tool that it hides is shown.`);
  if (preview.notices.length > 0 || preview.files.some(({ client }) => client !== null))
    return showEdit(request, preview);
  const edit = await act('edit', { ...request, seal: preview.seal });
  if (edit.outcome !== 'updated' || !edit.ok) return showEdit(request, edit);
  onSaved(edit);
  return true;
}
