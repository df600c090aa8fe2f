import type { ComponentChildren, VNode } from 'preact';
import type { ServerState } from '../../../src/core/servers.ts';
import { Icon, type IconName } from '../base/icon.tsx';
import { folderName } from '../format.ts';

export interface Look {
  tone: 'good' | 'warn' | 'bad' | 'info' | 'quiet';
  icon: IconName;
}

export const GOOD: Look = { tone: 'good', icon: 'check' };
export const WARN: Look = { tone: 'warn', icon: 'warning' };
export const BAD: Look = { tone: 'bad', icon: 'cross' };
export const INFO: Look = { tone: 'info', icon: 'info' };

/** Each has a shape of its own, so that colour never stands alone. */
export const STATE_LOOKS: Record<ServerState, Look> = {
  failed: BAD,
  dropped: { tone: 'bad', icon: 'restart' },
  degraded: WARN,
  starting: { tone: 'info', icon: 'clock' },
  connected: GOOD,
  idle: { tone: 'quiet', icon: 'pause' },
  stopped: { tone: 'quiet', icon: 'stop' },
  unsupervised: { tone: 'quiet', icon: 'unknown' },
};

const STATE_MEANINGS: Record<ServerState, string> = {
  failed: 'It does not start, or its last run failed.',
  dropped: 'It ran and is gone. A relay restarts it; without one, its client must.',
  degraded: 'It runs, but does not answer, keeps crashing, or fails every call.',
  starting: 'It has not answered yet.',
  connected: 'It runs and answers.',
  idle: 'It starts with its first call.',
  stopped: 'No client is running it now.',
  unsupervised: 'It has no relay, and we see no fault from outside. Adopt it to have it watched.',
};

export function Badge({ look, title, children }: { look: Look; title?: string; children: ComponentChildren }): VNode {
  return (
    <span class={`badge ${look.tone}`} title={title}>
      <Icon name={look.icon} />
      {children}
    </span>
  );
}

export function StateBadge({ state }: { state: ServerState }): VNode {
  return (
    <Badge look={STATE_LOOKS[state]} title={STATE_MEANINGS[state]}>
      {state}
    </Badge>
  );
}

/** Where a server is used. */
export function Places({ clients, project }: { clients: (string | null)[]; project: string | null }): VNode {
  const named = clients.filter(Boolean).join(', ');
  return (
    <span class="places" title={project ?? undefined}>
      {[named, project && folderName(project)].filter(Boolean).join(' · ') || 'in no client'}
    </span>
  );
}
