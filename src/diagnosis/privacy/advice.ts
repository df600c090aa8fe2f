import { type RelayedEntry, releaseStep } from '../../config/release-step.ts';
import type { Diagnosis } from '../../core/diagnosis.ts';

export const PRIVACY_SETTINGS = 'System Settings > Privacy & Security';

/** For a relay under a client that disclaims its servers, where macOS asks for the relay's grants and not the server's. */
export function blamingRelay(diagnosis: Diagnosis, entry: RelayedEntry): Diagnosis {
  if (!diagnosis.lacksGrant) return diagnosis;
  const fix = [
    "Under this client a server's own grants do not apply behind the relay.",
    `${releaseStep(entry)} and then quit and reopen the client.`,
    `If it is still denied, allow its program under ${PRIVACY_SETTINGS}.`,
  ];
  return { ...diagnosis, fix: fix.join(' ') };
}
