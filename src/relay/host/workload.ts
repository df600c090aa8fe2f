// All that a relay needs only once it has a server to run. Most relays are idle, so it is a bundle of its own.

export { changeEvent } from '../../catalog/describe.ts';
export { findRecord, rememberTools } from '../../catalog/records.ts';
export { ensureService } from '../../services/ensure.ts';
export { useDirectStdio } from '../../system/direct-io.ts';
export { showNotification } from '../../system/notification.ts';
export { measureTrees } from '../../system/processes/usage.ts';
export { followProject } from '../project/follow.ts';
export { SourceWatch } from '../watch/watch.ts';
export { connectStdio } from './connect-stdio.ts';
export { restartWhenFree } from './deferred-restart.ts';
export { withKeychainValues } from './keychain-values.ts';
export { Sharing } from './sharing.ts';

/** The rules take most of a megabyte once they are built, and most servers never fail. */
export const loadDiagnosis = (): typeof import('./diagnose.ts') => require('./diagnose.ts');

export type Workload = typeof import('./workload.ts');
