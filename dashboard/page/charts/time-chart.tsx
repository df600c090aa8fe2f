import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { moment } from '../format.ts';

/** The drawing is stretched to its place, and the labels are HTML so that they are not. */
const SIZE = 100;
const HEADROOM = 1.15;
/** A line is broken where nothing was sampled for this long, or for this part of the chart if that is longer. */
const GAP = { ms: 660_000, part: 1 / 40 };

export type ChartPoint = [time: number, value: number];

interface ChartProps {
  title: string;
  readings: readonly ChartPoint[];
  from: number;
  to: number;
  format(value: number): string;
}

function unbrokenRuns(readings: readonly ChartPoint[], gapMs: number): ChartPoint[][] {
  const runs: ChartPoint[][] = [];
  for (const [index, reading] of readings.entries()) {
    const [previous = Number.NEGATIVE_INFINITY] = readings[index - 1] ?? [];
    if (reading[0] - previous > gapMs) runs.push([]);
    runs.at(-1)?.push(reading);
  }
  return runs;
}

export function TimeChart({ title, readings, from, to, format }: ChartProps): VNode {
  const [pointedAt, setPointedAt] = useState<number>();
  const peak = Math.max(0, ...readings.map(([, value]) => value));
  const x = ([time]: ChartPoint): number => ((time - from) / (to - from)) * SIZE;
  const y = ([, value]: ChartPoint): number => SIZE - (value / (peak * HEADROOM || 1)) * SIZE;
  const line = (run: ChartPoint[]): string => `M${run.map((reading) => `${x(reading)} ${y(reading)}`).join('L')}h0`;
  const area = (run: ChartPoint[]): string => `${line(run)}V${SIZE}H${Math.min(...run.map(x))}z`;
  const runs = unbrokenRuns(readings, Math.max(GAP.ms, (to - from) * GAP.part));
  const distance = ([time]: ChartPoint): number => Math.abs(time - (pointedAt ?? to));
  const [shown] = readings.toSorted((a, b) => distance(a) - distance(b));
  const point = (event: PointerEvent & { currentTarget: Element }): void => {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    setPointedAt(from + ((event.clientX - left) / width) * (to - from));
  };
  return (
    <figure class="chart">
      <figcaption>
        <span>{title}</span>
        <strong>{shown ? format(shown[1]) : 'No samples'}</strong>
        {shown && <span>{pointedAt === undefined ? `peak ${format(peak)}` : moment(shown[0])}</span>}
      </figcaption>
      <svg
        viewBox={`0 0 ${SIZE} ${SIZE}`}
        preserveAspectRatio="none"
        aria-hidden="true"
        onPointerMove={point}
        onPointerLeave={() => setPointedAt(undefined)}
      >
        <path class="grid" d={`M0 ${SIZE - SIZE / HEADROOM}H${SIZE}M0 ${SIZE - SIZE / HEADROOM / 2}H${SIZE}`} />
        <path class="area" d={runs.map(area).join('')} />
        <path class="line" d={runs.map(line).join('')} />
        {shown && <path class="mark" d={line([shown])} />}
      </svg>
      <div class="axis">
        <span>{moment(from)}</span>
        <span>now</span>
      </div>
    </figure>
  );
}
