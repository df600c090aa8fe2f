import { startsElsewhere } from '../../core/containers.ts';
import type { LaunchPatch } from '../../core/launch-patch.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { printable } from '../../core/text.ts';
import { packageOf, runsContainer } from '../../diagnosis/facts.ts';
import { parseLog } from '../../diagnosis/log/parsed-log.ts';
import { programOf } from '../../packages/program.ts';
import type { FailingLaunch } from '../candidate.ts';

/** A failure whose launch is known, and has one argument for each that is written. */
export interface Fault extends FailingLaunch {
  launch: StdioLaunch;
  /** The command's name, without its folder or extension. */
  program: string;
  /** All that was said of it. It comes from the server, so it may point at a fact but is none. */
  said: string;
}

export const saidOf = ({ output, diagnosis }: FailingLaunch): string =>
  printable([output, ...diagnosis.evidence].join('\n'));

export function faultOf(failing: FailingLaunch): Fault | undefined {
  const { launch, written } = failing;
  if (!launch || launch.args.length !== written.args.length) return undefined;
  return { ...failing, launch, program: programOf(launch.command), said: saidOf(failing) };
}

export const withArgument = ({ written }: Fault, index: number, ...words: string[]): LaunchPatch => ({
  args: written.args.toSpliced(index, 1, ...words),
});

/** The first group of the first pattern that matches. */
export function firstMatch(text: string, ...patterns: RegExp[]): string | undefined {
  return patterns.map((pattern) => pattern.exec(text)?.[1]).find((found) => found !== undefined);
}

/** Where the options of `docker run` or `exec` begin, and where they end at the image. */
export function containerOptions({ launch: { command, args } }: Fault): { start: number; end: number } | undefined {
  const start = args[0] === 'container' ? 2 : 1;
  const log = parseLog({ command, args: args.slice(start - 1) });
  if (!runsContainer(log) || !/^(?:run|exec)$/.test(args[start - 1] ?? '')) return undefined;
  const end = args.indexOf(packageOf(log) ?? '', start);
  return { start, end: end === -1 ? args.length : end };
}

/** Its paths mean something in a container or on another system. */
export const runsElsewhere = ({ program }: Fault): boolean => startsElsewhere(program);
