const FRESH_MS = { least: 1000, most: 5000 };
/** A slow read rests this many times as long as it took, which bounds its share of the processor. */
const REST_FACTOR = 4;

/** Lets one run of a read serve every page that polls it. Nothing runs unless a page asks. */
export class SharedReads {
  private readonly answers = new Map<string, Promise<unknown>>();

  get<T>(key: string, read: () => Promise<T>): Promise<T> {
    const known = this.answers.get(key) as Promise<T> | undefined;
    if (known) return known;
    const startedAt = performance.now();
    const forget = (): unknown => this.answers.get(key) === answer && this.answers.delete(key);
    const answer: Promise<T> = read().finally(() => {
      const restMs = (performance.now() - startedAt) * REST_FACTOR;
      setTimeout(forget, Math.min(Math.max(restMs, FRESH_MS.least), FRESH_MS.most)).unref();
    });
    this.answers.set(key, answer);
    return answer;
  }

  /** After a change, so that the next poll shows it. */
  clear(): void {
    this.answers.clear();
  }
}
