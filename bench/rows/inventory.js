import { execa } from 'execa';
import { installedManager } from '../support/product.js';
import { atMost, figures } from '../support/report.js';
import { inRepository, scratchUser } from '../support/scratch.js';

/** Timed from a process of its own, since one that other rows have grown takes longer to spawn from. */
export async function inventory() {
  // Its files go under a scratch home, so that they are removed after an interruption too.
  const options = { env: { TMPDIR: scratchUser().home } };
  const [node, manager] = await installedManager();
  const { stdout } = await execa(node, [inRepository('bench/inventory.js'), manager], options);
  return JSON.parse(stdout).map(({ projectCount, bare, ours }) => ({
    measure: `\`inventory\`, 20 MB, ${projectCount} projects`,
    medians: figures({ 'bare parse': bare, inventory: ours }, 'ms'),
    ...atMost(3, 'a bare `JSON.parse`', ours / bare),
  }));
}
