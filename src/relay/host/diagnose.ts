import { ownCommand } from '../../config/own-command.ts';
import type { Diagnosis, Failure, Phase, Symptom } from '../../core/diagnosis.ts';
import type { RunArguments } from '../../core/run-arguments.ts';
import { runsInventory } from '../../core/run-arguments.ts';
import { classify } from '../../diagnosis/classify.ts';
import { forClient, inInventory } from '../../diagnosis/client-advice.ts';
import { factsOf } from '../../diagnosis/launch-facts.ts';
import { blamingRelay } from '../../diagnosis/privacy/advice.ts';
import type { LaunchSource } from './launch-source.ts';

interface Subject {
  run: RunArguments;
  stateDir: string;
  target: LaunchSource;
  client: string | null;
}

/** The cause of a failure of this relay's server, with a fix in its client's terms. */
export function diagnose({ run, stateDir, target, client }: Subject, symptom: Symptom, phase: Phase): Diagnosis {
  const { platform } = process;
  const launch = target.launchIfPossible();
  const facts: Failure = launch ? factsOf(launch, { stateDir, platform }) : { platform };
  const isOfInventory = runsInventory(run);
  const terms = target.origin.termsOf(client);
  const found = forClient(classify({ ...facts, ...symptom, phase }), isOfInventory ? inInventory(terms) : terms);
  const entry = client && target.origin.disclaimsServers(client) && { name: run.name, client, isOfInventory };
  const diagnosis = entry ? blamingRelay(found, entry) : found;
  const { needsService } = target.settings.entry;
  if (needsService === undefined || phase !== 'startup') return diagnosis;
  // A server that cannot start lists no tools, so no call will come to start its service.
  const command = ownCommand('services', 'start', needsService);
  return { ...diagnosis, fix: `${diagnosis.fix} If its host service is down, run \`${command}\`.` };
}
