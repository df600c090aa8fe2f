import type { FormatName } from '../../../../plugins/formats/index.ts';
import { extrasIn } from '../../../../plugins/formats/json-extras.ts';
import type { Context } from '../../../servers/context.ts';
import { writeBackup } from '../../../system/backups.ts';
import { readConfigText } from '../../../system/text-file.ts';

/** Outside JSON, all that may be one. */
function commentsIn(format: FormatName, text: string): string[] {
  if (format !== 'json') return text.match(/(?<!\S)#.*/g) ?? [];
  return extrasIn(text).flatMap(({ kind, start, end }) => (kind === 'comments' ? text.slice(start, end) : []));
}

/** Runs a change to a file. Where that costs a comment, it keeps the file as it was for good, and says where. */
export async function keepingComments(
  { stateDir }: Context,
  { file, format }: { file: string; format: FormatName },
  change: () => Promise<void>,
): Promise<string | undefined> {
  const before = readConfigText(file) ?? '';
  await change();
  const left = commentsIn(format, readConfigText(file) ?? '');
  if (commentsIn(format, before).every((comment) => left.includes(comment))) return undefined;
  return `The file with its comments is kept as ${writeBackup(stateDir, file, before, 'comments-')}.`;
}
