import { text as readStream } from 'node:stream/consumers';
import { UserError } from '../core/errors.ts';
import { readConfigText } from '../system/text-file.ts';

/** The text of a file that the command line names; `-` is stdin. */
export async function readDocument(from: string): Promise<string> {
  const text = from === '-' ? await readStream(process.stdin) : readConfigText(from);
  if (text === undefined) throw new UserError(`There is no file ${from}.`);
  return text;
}
