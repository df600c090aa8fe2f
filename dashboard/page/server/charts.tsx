import type { VNode } from 'preact';
import { HOUR_MS } from '../../../src/core/clock.ts';
import type { Point } from '../../../src/operations/supervision/trends.ts';
import type { Sample } from '../../../src/store/events.ts';
import { type ChartPoint, TimeChart } from '../charts/time-chart.tsx';
import { bytes, duration } from '../format.ts';
import { Choice } from '../ui/fields.tsx';
import { Panel } from '../ui/layout.tsx';

/** The event log keeps samples for two days. */
const RANGES: [number, string][] = [
  [1, '1 h'],
  [24, '24 h'],
  [48, '2 d'],
];

interface ChartsProps {
  /** The live values, which end each line. */
  row: Sample;
  points: readonly Point[];
  hours: number;
  onHours(hours: number): void;
}

export function Charts({ row, points, hours, onHours }: ChartsProps): VNode {
  const to = Date.now();
  const from = to - hours * HOUR_MS;
  const readingsOf = (field: keyof Sample): ChartPoint[] =>
    [...points, { ...row, time: to }].flatMap((point): ChartPoint[] => {
      const value = point[field];
      return value === null || point.time < from ? [] : [[point.time, value]];
    });
  return (
    <Panel title="Over time" tools={<Choice label="Range" value={hours} onChange={onHours} options={RANGES} />}>
      <div class="charts padded">
        <TimeChart title="Latency" readings={readingsOf('latencyMs')} from={from} to={to} format={duration} />
        <TimeChart title="Memory" readings={readingsOf('memoryBytes')} from={from} to={to} format={bytes} />
      </div>
    </Panel>
  );
}
