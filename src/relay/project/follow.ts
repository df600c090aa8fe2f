import type { Message } from '../../protocol/message.ts';
import type { Relay } from '../routing/relay.ts';
import { FolderSearch, type FolderSearchParts } from './folder.ts';
import { OverrideWatch } from './override.ts';

/** Holds back what the client sends while a request waits for `pending`, and keeps it in order. */
function holdRequests(
  relay: Relay,
  pending: (request: Message) => Promise<void> | undefined,
  takes: (message: Message) => boolean,
): void {
  let isReleasing = false;
  const release = (): void => {
    const messages = relay.held ?? [];
    relay.held = undefined;
    isReleasing = true;
    relay.fromClient(messages);
    isReleasing = false;
  };
  const passes = (message: Message): boolean => {
    if (takes(message)) return false;
    // The server may be waiting for an answer.
    if (message.kind === 'response') return true;
    const waiting = relay.held || message.kind !== 'request' ? undefined : pending(message);
    if (waiting) relay.held = [];
    void waiting?.then(release, release);
    relay.held?.push(message);
    return !relay.held;
  };
  relay.sift = (messages) => (isReleasing ? messages : messages.filter(passes));
}

/**
 * Keeps a relay true to its project: to the folder that its client has open and, for an override, to the project's
 * entry. Returns what to call whenever the config has been read, which resolves once the folder is known for now.
 */
export function followProject(parts: FolderSearchParts): () => Promise<void> {
  const folder = new FolderSearch(parts);
  const override = parts.target.origin.start.run.fromProject ? new OverrideWatch(parts.relay, parts.target) : undefined;
  holdRequests(
    parts.relay,
    (request) => (request.method === 'ping' ? undefined : (override?.pending(request) ?? folder.pending())),
    (message) => folder.takes(message),
  );
  return async () => folder.pending();
}
