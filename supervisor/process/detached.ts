import type { ProcessDetails, ProcessRow } from '../../src/system/processes/row.ts';

/** `released` lives on after the server. It and `automation` hold for all that the process starts. */
export type Tie = 'member' | 'automation' | 'released';

/** Browsers, and the programs that open an address in the user's own. */
const BROWSER =
  /^(?:xdg-open|(?:sensible|x-www)-browser?|firefox|librewolf|(?:google[ -])?chrom(?:e|ium)|brave|msedge|microsoft[ -]edge|opera|vivaldi)(?:$|[-. ])/i;
const DRIVEN_BY_A_PROGRAM =
  /(?:^|\s)--?(?:remote-debugging-p\w+|enable-automation|juggler-pipe|inspector-pipe|marionette)\b/;
/** `--type` marks one of a browser's helpers, which is judged by itself only once its browser has died. */
const WITHOUT_A_USER = /(?:^|\s)--?(?:headless\b|type=)/;

/** Whether the server let this descendant go on purpose. `hasOwnSession` is for the first process of another session. */
export async function tieOf({ pid, name }: ProcessRow, hasOwnSession: boolean, details: ProcessDetails): Promise<Tie> {
  const isBrowser = BROWSER.test(name);
  if (!isBrowser && !hasOwnSession) return 'member';
  const commandLine = await details.commandLine(pid);
  if (DRIVEN_BY_A_PROGRAM.test(commandLine)) return 'automation';
  // The usual ways to open a page leave the user's browser in the server's session, or with its pipes.
  if (isBrowser) return WITHOUT_A_USER.test(commandLine) ? 'automation' : 'released';
  return (await details.pipes(pid)).length > 0 ? 'member' : 'released';
}
