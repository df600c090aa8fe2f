import type { VNode } from 'preact';
import type { Uptime, UptimeSlot } from '../../../src/operations/supervision/uptime.ts';
import { counted, percent } from '../format.ts';

const HEIGHT = 20;
const PITCH = 4;
/** Trouble stands taller, so that it shows without colour. */
const BAR_HEIGHTS: Record<UptimeSlot, number> = { off: 3, up: 11, shaky: 16, down: HEIGHT };

export function UptimeStrip({ uptime: { slots, share } }: { uptime: Uptime }): VNode {
  const periods = (kind: UptimeSlot): string => counted(slots.filter((slot) => slot === kind).length, 'period');
  const label = `Last 24 hours: down in ${periods('down')}, shaky in ${periods('shaky')}, up in ${periods('up')}`;
  return (
    <span class="uptime">
      <svg viewBox={`0 0 ${slots.length * PITCH} ${HEIGHT}`} preserveAspectRatio="none" role="img">
        <title>{label}</title>
        {Object.entries(BAR_HEIGHTS).map(([kind, height]) => {
          const bar = (slot: UptimeSlot, index: number): string =>
            slot === kind ? `M${index * PITCH} ${HEIGHT}v-${height}h${PITCH - 1}v${height}z` : '';
          return <path key={kind} class={kind} d={slots.map(bar).join('')} />;
        })}
      </svg>
      <span>{percent(share)}</span>
    </span>
  );
}
