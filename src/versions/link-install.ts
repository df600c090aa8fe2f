import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { FOR_OUR_NODE, withVariables } from '../core/environment.ts';
import { bundleFile } from '../system/bundles.ts';

/**
 * Copies a folder that npm installed into. Files are hard links where they can be, and so take no room until npm drops
 * its own. Another process does it, since walking thousands of files would double a relay's memory for minutes.
 */
export async function linkInstall(from: string, to: string): Promise<void> {
  const options = { env: withVariables(process.env, FOR_OUR_NODE), windowsHide: true };
  await promisify(execFile)(process.execPath, [bundleFile('link-tree'), from, to], options);
}
