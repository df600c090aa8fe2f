import { readFileSync, statSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { UserError } from '../core/errors.ts';
import { MAX_CONFIG_BYTES } from '../core/limits.ts';
import { readConfigText } from '../system/text-file.ts';

/** As Windows PowerShell writes whatever is redirected to a file, such as our own export. */
const asUtf16 = (bytes: Buffer): string | undefined =>
  bytes[0] === 0xff && bytes[1] === 0xfe ? bytes.toString('utf16le', 2) : undefined;

/** The text of a file that the command line names; `-` is stdin. */
export async function readDocument(from: string): Promise<string> {
  if (from === '-') {
    const bytes = await buffer(process.stdin);
    return asUtf16(bytes) ?? new TextDecoder().decode(bytes);
  }
  const stats = statSync(from, { throwIfNoEntry: false });
  const isReadable = stats?.isFile() && stats.size <= MAX_CONFIG_BYTES;
  const text = (isReadable ? asUtf16(readFileSync(from)) : undefined) ?? readConfigText(from);
  if (text === undefined) throw new UserError(`There is no file ${from}.`);
  return text;
}
