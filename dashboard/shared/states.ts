import type { ServerState } from '../../src/core/servers.ts';

/** All that is told to a locked browser. */
export interface OpenRow {
  name: string;
  state: ServerState;
}

/** As they must be typed for this install. They come with the HTML, since the page needs them when nothing answers. */
export type OwnCommands = Record<'dashboard' | 'autostart', string>;
