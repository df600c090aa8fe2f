import type { Message } from '../../protocol/message.ts';
import type { SavedLists } from '../lists/lists.ts';
import type { JournalFacts } from '../routing/journal.ts';
import type { NoticeSubject } from '../routing/notices.ts';
import type { RelayState } from '../routing/parts.ts';
import type { Relay } from '../routing/relay.ts';
import type { Session } from '../session.ts';

/** All that a relay without a server knows of its connection. */
export interface SavedRelay {
  state: RelayState;
  /** Its fields, without its methods. */
  session: Partial<Session>;
  lists: SavedLists;
  journal: JournalFacts;
  notices: Map<NoticeSubject, string>;
  listens: Message[];
}

/** Whether the relay has no process of its own, and owes its client nothing but the listens that it has granted. */
export function isAtRest({ status, state, requests, serverRequests, connection, held }: Relay): boolean {
  const hasWork =
    held !== undefined ||
    requests.waiting.size > 0 ||
    requests.inState('held', 'sent').some(({ acknowledged }) => !acknowledged);
  const isJoined = status.state === 'connected' && connection?.isOpen && serverRequests.lastAskedAt === undefined;
  const hasNoProcess =
    status.state === 'idle' || (isJoined && connection.upstream.shared?.idleDescriptor() !== undefined);
  return hasNoProcess === true && !hasWork && !state.isLeaving && !state.clientIsBehind;
}

export function saveRelay({ state, session, lists, journal, writer, requests }: Relay): SavedRelay {
  return {
    state: { ...state, connection: undefined },
    session,
    lists: lists.save(),
    journal: journal.facts,
    notices: writer.notices.pending,
    listens: requests.inState('standing', 'sent').map(({ message }) => message),
  };
}

export function restoreRelay(relay: Relay, saved: SavedRelay): void {
  const { state, session, lists, journal, writer, requests, options } = relay;
  Object.assign(state, saved.state);
  Object.assign(session, saved.session);
  lists.restore(saved.lists);
  journal.restore(saved.journal);
  for (const [subject, text] of saved.notices) writer.notices.set(subject, text);
  for (const message of saved.listens) {
    const listen = requests.admit(message, options.clock.now());
    listen.acknowledged = true;
    requests.move(listen, 'standing');
  }
}
