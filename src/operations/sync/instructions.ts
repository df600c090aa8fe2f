import { join } from 'node:path';
import { isInstalled } from '../../clients/files.ts';
import { messageOf } from '../../core/errors.ts';
import type { Context } from '../../servers/context.ts';
import { instructionsJobs, readInstructions } from '../../sync/apply/instructions.ts';
import type { SyncJob } from '../../sync/engine/execute.ts';
import { readConfigText } from '../../system/text-file.ts';
import { prepare } from './request.ts';

interface InstructionsCopy {
  client: string;
  file: string;
  /** `pending`: the next apply changes it. */
  state: 'in step' | 'pending' | 'conflict';
  problem: string | null;
}

export interface Instructions {
  file: string;
  text: string | null;
  copies: InstructionsCopy[];
}

function copyOf(client: string, { target, edit }: SyncJob): InstructionsCopy {
  const { file } = target.address;
  try {
    const { steps, notices } = edit(readConfigText(file));
    const problem = notices[0]?.message ?? null;
    return { client, file, state: problem ? 'conflict' : steps.length > 0 ? 'pending' : 'in step', problem };
  } catch (error) {
    return { client, file, state: 'conflict', problem: messageOf(error) };
  }
}

/** The instructions that `apply` copies into clients, and how each installed client's copy stands. */
export function syncedInstructions(context: Context): Instructions {
  const { reading, redactor } = prepare(context, {});
  const text = readInstructions(context.stateDir);
  const copies = reading.clients
    .filter((client) => isInstalled(context, client))
    .flatMap((client) => instructionsJobs(context, client, text).map((job) => copyOf(client.id, job)));
  return redactor.data({ file: join(context.stateDir, 'INSTRUCTIONS.md'), text: text ?? null, copies });
}
