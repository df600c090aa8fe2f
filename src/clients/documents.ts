import { type FormatName, parseConfig, repeatedKeys } from '../../plugins/formats/index.ts';
import { readConfigState } from '../config/state.ts';
import type { FileProblem } from '../core/client-entries.ts';
import { codeOf, messageOf, UserError } from '../core/errors.ts';
import type { JsonPath } from '../core/json.ts';
import { MIB } from '../core/limits.ts';
import type { InventoryEntry } from '../core/settings.ts';
import { isFile } from '../system/disk.ts';
import { readConfigText } from '../system/text-file.ts';
import { parseDotenv } from './dotenv.ts';

/** Larger files are written by programs, which repeat no key, and a second scan would double the cost of reading. */
const LARGEST_HAND_EDITED = MIB;

interface Document {
  text: string;
  value: unknown;
  broken: boolean;
}

/** The files of one discovery. Each is parsed once, and each problem is reported once. */
export class Documents {
  private readonly parsed = new Map<string, Document>();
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
    return this.document(file, format).value;
  }

  /** An entry of our own config in force. Whoever loads the settings reports what is wrong with that. */
  inventoryEntry(stateDir: string, name: string): InventoryEntry | undefined {
    const entries =
      this.inventories.get(stateDir) ?? new Map(Object.entries(readConfigState(stateDir).config.servers ?? {}));
    this.inventories.set(stateDir, entries);
    return entries.get(name);
  }

  /** Clients silently take the last of two servers with one name. */
  reportRepeatedKeys(file: string, path: JsonPath): void {
    const text = this.handEditedText(file);
    for (const message of text === undefined ? [] : repeatedKeys(text, path)) this.report(file, message);
  }

  /** The text of a valid JSON file that is small enough for a person to have edited it. */
  handEditedText(file: string): string | undefined {
    const { text, value } = this.document(file, 'json');
    return value === undefined || text.length > LARGEST_HAND_EDITED ? undefined : text;
  }

  /** Whether a file is there, and cannot be read. */
  isBroken(file: string, format: FormatName): boolean {
    return this.document(file, format).broken;
  }

  /** The variables of a `.env` file. A folder of that name is a Python environment. */
  variables(file: string): Record<string, string> {
    if (!isFile(file)) return {};
    return { ...(this.document(file, 'dotenv').value as Record<string, string> | undefined) };
  }

  private document(file: string, format: FormatName | 'dotenv'): Document {
    const document = this.parsed.get(file) ?? this.parse(file, format);
    this.parsed.set(file, document);
    return document;
  }

  private parse(file: string, format: FormatName | 'dotenv'): Document {
    try {
      const text = this.texts.get(file) ?? readConfigText(file) ?? '';
      return { text, value: format === 'dotenv' ? parseDotenv(text) : parseConfig(format, text), broken: false };
    } catch (error) {
      if (!(error instanceof UserError) && codeOf(error) === undefined) throw error;
      const broken = codeOf(error) !== 'ENOTDIR';
      if (broken) this.report(file, messageOf(error));
      return { text: '', value: undefined, broken };
    }
  }
}
