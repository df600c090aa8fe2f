import { codeOf } from '../core/errors.ts';
import type { Candidate, FailingLaunch, Finder } from './candidate.ts';
import { type Fault, faultOf } from './facts/failure.ts';
import { orphanedEnvironment, otherEnvironment } from './finders/environments.ts';
import { wrongKeys } from './finders/keys.ts';
import { argumentBreaks, wholeLine, windowsWrapper } from './finders/lines.ts';
import { npxPackage } from './finders/npm-packages.ts';
import { containerInput, runnerWords, stdioOption } from './finders/options.ts';
import { dataPaths, folderForProgram, outsideProject, ownDirectory, wrongPath } from './finders/paths.ts';
import { programElsewhere } from './finders/programs.ts';
import { uvPackage } from './finders/python-packages.ts';
import { otherRuntime, pythonForUv } from './finders/runtimes.ts';
import { unstartableBin, unstartableScript, wrongInterpreter } from './finders/scripts.ts';
import { strayCharacters, unexpandedFolders } from './finders/spelling.ts';
import { misplacedVariables, neededValues } from './finders/variables.ts';

const ofLaunch =
  (find: (fault: Fault) => ReturnType<Finder>): Finder =>
  (failing) => {
    const fault = faultOf(failing);
    return fault ? find(fault) : [];
  };

/** What keeps a server from starting at all, then what it lacks once it runs. Asking the user comes last. */
const FINDERS: readonly Finder[] = [
  ...[wholeLine, strayCharacters, unexpandedFolders, argumentBreaks, containerInput].map(ofLaunch),
  ...[windowsWrapper, wrongPath, folderForProgram, wrongInterpreter].map(ofLaunch),
  ...[orphanedEnvironment, otherEnvironment, unstartableScript, unstartableBin].map(ofLaunch),
  ...[programElsewhere, runnerWords, pythonForUv, npxPackage, otherRuntime, uvPackage, dataPaths].map(ofLaunch),
  wrongKeys,
  misplacedVariables,
  ...[stdioOption, outsideProject, ownDirectory].map(ofLaunch),
  neededValues,
];

async function candidatesOf(find: Finder, failing: FailingLaunch): Promise<Candidate[]> {
  try {
    return await find(failing);
  } catch (error) {
    // A file that cannot be read suggests nothing, and must not cost the user the diagnosis.
    if (codeOf(error) === undefined) throw error;
    return [];
  }
}

/** All that is worth trying for this failure, in order. */
export async function findCandidates(failing: FailingLaunch): Promise<Candidate[]> {
  const all = (await Promise.all(FINDERS.map((find) => candidatesOf(find, failing)))).flat();
  const changes = all.map(({ patch, effect, needs }) => JSON.stringify([patch, effect?.description, needs]));
  return all.filter((_candidate, index) => changes.indexOf(changes[index] ?? '') === index);
}
