import { stringAt } from '../core/json.ts';
import { MAX_MESSAGE_BYTES, MIB } from '../core/limits.ts';

const MAX_PAGES = 1000;

/** One answer to a list request. */
export interface Page {
  result: unknown;
  /** Its items as JSON text. */
  items: string;
}

/** Any string is a cursor, the empty one too. */
export function cursorAfter(result: unknown): string | undefined {
  return stringAt(result, 'nextCursor');
}

/**
 * Follows an MCP list from page to page. Some servers send an empty cursor where they mean none, and answer it with
 * the first page again or with an error. Only that shows that such a list has ended.
 */
export class Pager<P extends Page = Page> {
  readonly pages: P[] = [];
  /** What to ask for next. Undefined at the start. */
  cursor: string | undefined;
  isComplete = false;
  /** Why the list will never be complete, as words to follow its method's name. */
  fault: string | undefined;
  private readonly cursors = new Set<string>();
  private size = 0;

  get wantsMore(): boolean {
    return !this.isComplete && this.fault === undefined;
  }

  /** The params of the next request. */
  get params(): { cursor: string } | undefined {
    return this.cursor === undefined ? undefined : { cursor: this.cursor };
  }

  /** Takes the answer to `params`. Undefined stands for one that holds no list. */
  add(page: P | undefined): void {
    if (!this.wantsMore) return;
    if (this.cursor === '' && (!page || this.pages.some(({ items }) => items === page.items))) this.isComplete = true;
    else if (page) this.follow(page);
    else this.fault = 'was not answered with a list';
  }

  private follow(page: P): void {
    const cursor = cursorAfter(page.result);
    this.pages.push(page);
    this.cursor = cursor;
    this.size += page.items.length + (cursor?.length ?? 0);
    if (cursor === undefined) this.isComplete = true;
    else if (cursor !== '' && this.cursors.has(cursor)) this.fault = 'repeats a cursor, and so never ends';
    else if (this.size > MAX_MESSAGE_BYTES) this.fault = `is larger than the limit of ${MAX_MESSAGE_BYTES / MIB} MiB`;
    else if (this.pages.length >= MAX_PAGES) this.fault = `goes on past the limit of ${MAX_PAGES} pages`;
    else this.cursors.add(cursor);
  }
}
