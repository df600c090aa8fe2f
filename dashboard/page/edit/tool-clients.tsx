import type { VNode } from 'preact';
import type { ClientSwitches } from '../../../src/operations/inventory/edit/tool-switches.ts';
import { amount, counted, folderName } from '../format.ts';
import { review } from '../review.tsx';
import { Button } from '../ui/button.tsx';

export interface ClientTally {
  target: ClientSwitches;
  shown: number;
  total: number;
  tokens: number;
  savedTokens: number;
}

function needOf({ by, owner, clientName, alsoReadBy }: ClientSwitches): string {
  if (by === 'entry')
    return `It has no relay here, so a switch edits ${clientName}'s own list, which it reads when it next connects.`;
  if (by === null) return owner ?? `${clientName} cannot hide tools by itself. Adopt the server, and a relay will.`;
  return alsoReadBy.length > 0 ? `The same entry serves ${alsoReadBy.join(', ')}, so these switches do too.` : '';
}

interface ToolClientProps {
  name: string;
  tally: ClientTally;
  /** A filter is set, so the buttons act on the tools that it lists. */
  isFiltered: boolean;
  switchListed(isShown: boolean): void;
}

/** What one client gets of a server's tools, what that saves, and what it needs for its switches to work. */
export function ToolClient({ name, tally, isFiltered, switchListed }: ToolClientProps): VNode {
  const { target, shown, total, tokens, savedTokens } = tally;
  const { client, clientName, project, by, owner } = target;
  const which = isFiltered ? 'these' : 'all';
  const adopt = (): Promise<void> =>
    review({ action: 'adopt', names: [name], clients: [client], project: project ?? undefined });
  return (
    <li>
      <p class="grow">
        <strong>{project ? `${clientName} in ${folderName(project)}` : clientName}</strong>
        {` gets ${shown} of ${counted(total, 'tool')}, for ${amount(tokens)} tokens.`}
        {savedTokens > 0 && <span class="saved">{` That saves ${amount(savedTokens)}.`}</span>}
        <small>{needOf(target)}</small>
      </p>
      <div class="spread">
        {by !== 'relay' && !owner && (
          <Button icon="shield" label={`Adopt ${name} in ${clientName}`} onClick={adopt}>
            Adopt
          </Button>
        )}
        {by !== null &&
          [true, false].map((isShown) => {
            const text = `${isShown ? 'Show' : 'Hide'} ${which}`;
            return (
              <Button
                key={isShown}
                kind="ghost"
                label={`${text} in ${clientName}`}
                onClick={() => switchListed(isShown)}
              >
                {text}
              </Button>
            );
          })}
      </div>
    </li>
  );
}
