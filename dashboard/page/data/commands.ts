import type { OwnCommands } from '../../shared/states.ts';

export const commands: OwnCommands = JSON.parse(
  document.querySelector<HTMLMetaElement>('meta[name=commands]')?.content ?? '{}',
);
