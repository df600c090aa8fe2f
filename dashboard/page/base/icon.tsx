import type { VNode } from 'preact';

const CIRCLE = 'M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5';

const PATHS = {
  check: `${CIRCLE}M5.4 8.2l1.8 1.8 3.4-3.8`,
  cross: 'M5.4 1.75h5.2l3.65 3.65v5.2l-3.65 3.65H5.4L1.75 10.6V5.4zM6 6l4 4M10 6l-4 4',
  warning: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01',
  clock: `${CIRCLE}M8 4.75V8l2.25 1.5`,
  pause: `${CIRCLE}M6.5 6v4M9.5 6v4`,
  stop: 'M3.5 3.5h9v9h-9z',
  unknown:
    'M6.5 2a6.25 6.25 0 0 1 3 0M12.4 3.6a6.25 6.25 0 0 1 1.6 2.9M14 9.5a6.25 6.25 0 0 1-1.6 2.9M9.5 14a6.25 6.25 0 0 1-3 0M3.6 12.4A6.25 6.25 0 0 1 2 9.5M2 6.5a6.25 6.25 0 0 1 1.6-2.9',
  info: `${CIRCLE}M8 7.5V11M8 5v.01`,
  restart: 'M13.5 8a5.5 5.5 0 1 1-1.8-4.1L13.5 5.5M13.5 2.25V5.5h-3.25',
  pulse: 'M1.5 8.5h3L6.5 3l3 10 2-4.5h3',
  chevron: 'M6 3.5L10.5 8 6 12.5',
  wrench:
    'M10.25 1.9a3.75 3.75 0 0 0-3.5 5.1L2.3 11.5a1.55 1.55 0 0 0 2.2 2.2L9 9.25a3.75 3.75 0 0 0 5-4.5l-2.25 2-2.5-2.5 2-2.25z',
  plus: 'M8 3v10M3 8h10',
  close: 'M4 4l8 8M12 4l-8 8',
  lock: 'M3.5 7h9v7h-9zM5.5 7V4.5a2.5 2.5 0 0 1 5 0V7',
  contrast: `${CIRCLE}M8 1.75v12.5M8 5.5l3.5-2.5M8 9l5.5-4M8 12.5l6-4.5`,
  undo: 'M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7',
  shield: 'M8 1.75l5.25 2V8c0 3-2.25 5.25-5.25 6.25C5 13.25 2.75 11 2.75 8V3.75z',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
