import { type FormatName, parseConfig, repeatedKeys } from '../../plugins/formats/index.ts';
import { readConfigState } from '../config/state.ts';
import { readConfigText } from '../config/text-file.ts';
import { codeOf, messageOf, UserError } from '../core/errors.ts';
import type { FileProblem } from '../core/inventory.ts';
import type { JsonPath } from '../core/json.ts';
import { MIB } from '../core/limits.ts';
import type { InventoryEntry } from '../core/settings.ts';

/** Larger files are written by programs, which repeat no key, and a second scan would double the cost of reading. */
const LARGEST_HAND_EDITED = MIB;

/** The files of one discovery. Each is parsed once, and each problem is reported once. */
export class Documents {
  private readonly parsed = new Map<string, { text: string; value: unknown }>();
  private readonly found = new Map<string, FileProblem>();

  private readonly inventories = new Map<string, Map<string, InventoryEntry>>();

  /** `texts` stand in for what is on disk. */
  constructor(private readonly texts: ReadonlyMap<string, string> = new Map()) {}

  get problems(): FileProblem[] {
    return [...this.found.values()];
  }

  report(file: string, message: string): void {
    this.found.set(`${file}\n${message}`, { file, message });
  }

  /** Undefined for a file that is missing, empty or broken. */
  read(file: string, format: FormatName): unknown {
    const document = this.parsed.get(file) ?? this.parse(file, format);
    this.parsed.set(file, document);
    return document.value;
  }

  /** An entry of our own config in force. Whoever loads the settings reports what is wrong with that. */
  inventoryEntry(home: string, name: string): InventoryEntry | undefined {
    const entries = this.inventories.get(home) ?? new Map(Object.entries(readConfigState(home).config.servers ?? {}));
    this.inventories.set(home, entries);
    return entries.get(name);
  }

  /** Clients silently take the last of two servers with one name. */
  reportRepeatedKeys(file: string, path: JsonPath): void {
    const { text, value } = this.parsed.get(file) ?? {};
    if (text === undefined || value === undefined || text.length > LARGEST_HAND_EDITED) return;
    for (const message of repeatedKeys(text, path)) this.report(file, message);
  }

  private parse(file: string, format: FormatName): { text: string; value: unknown } {
    try {
      const text = this.texts.get(file) ?? readConfigText(file) ?? '';
      return { text, value: parseConfig(format, text) };
    } catch (error) {
      if (!(error instanceof UserError) && codeOf(error) === undefined) throw error;
      if (codeOf(error) !== 'ENOTDIR') this.report(file, messageOf(error));
      return { text: '', value: undefined };
    }
  }
}
