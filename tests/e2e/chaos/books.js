import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** What became of every call, by its nonce. The client's side is kept here, and the servers' in their ledgers. */
export class Books {
  counts = { sent: 0, served: 0, interrupted: 0, refused: 0, cancelled: 0, lostWithRelay: 0 };
  breaches = { unanswered: 0, answeredTwice: 0, crossed: 0, runTwice: 0, untrue: 0, slowKilled: 0 };
  #calls = [];

  /** Returns the new call's nonce. */
  open(tool, client) {
    this.counts.sent++;
    return this.#calls.push({ isRead: tool === 'read', client, outcome: undefined, answered: false }) - 1;
  }

  /** `outcome` is a key of `counts`. */
  close(nonce, outcome) {
    const call = this.#calls[nonce];
    if (call.outcome !== undefined) return;
    call.outcome = outcome;
    this.counts[outcome]++;
  }

  /** Takes note of an answer that this client got under the id of this nonce. */
  answered(nonce, client, { result }) {
    const call = this.#calls[nonce];
    const text = result?.content?.[0].text ?? '';
    const isOwn = call?.client === client && (result?.isError || text.startsWith(`${nonce} `));
    if (!isOwn) this.breaches.crossed++;
    if (call?.client !== client) return;
    if (call.answered) this.breaches.answeredTwice++;
    call.answered = true;
    this.close(nonce, !result?.isError ? 'served' : text.includes('did not run') ? 'refused' : 'interrupted');
  }

  countUnanswered() {
    this.breaches.unanswered = this.#calls.filter(({ outcome }) => outcome === undefined).length;
  }

  /** Compares all that with what the servers did. A read may run once more; nothing else may. */
  audit(ledgerFolder) {
    const runs = new Uint8Array(this.#calls.length);
    for (const name of readdirSync(ledgerFolder)) {
      for (const [nonce] of readFileSync(join(ledgerFolder, name), 'latin1').matchAll(/\d+/g)) runs[nonce]++;
    }
    this.#calls.forEach(({ isRead, outcome }, nonce) => {
      if (runs[nonce] > (isRead ? 2 : 1)) this.breaches.runTwice++;
      if (outcome === (runs[nonce] > 0 ? 'refused' : 'served')) this.breaches.untrue++;
    });
  }
}
