import { homedir } from 'node:os';
import { fileURLToPath } from 'node:url';
import { isInProjects } from '../../config/projects.ts';
import { attempt } from '../../core/attempt.ts';
import { within } from '../../core/clock.ts';
import { listAt, stringAt, valueAt } from '../../core/json.ts';
import { type Message, request } from '../../protocol/message.ts';
import { processReader } from '../../system/processes/reader.ts';
import type { Relay } from '../routing/relay.ts';
import type { ProjectTarget } from './target.ts';

const ID_PREFIX = '"mcp-manager-roots-';
const ROOTS_WAIT_MS = 2000;

export interface FolderSearchParts {
  relay: Relay;
  target: ProjectTarget;
  /** Where the relay was started. */
  project: string;
  /** `target.folder` has changed. */
  moved(): void;
}

/** Finds the folder that the client has open, where limits depend on it and the relay may have been started elsewhere. */
export class FolderSearch {
  private ofEntry: Promise<void> | undefined;
  private ofRoots: Promise<void> | undefined;
  private answered: (() => void) | undefined;
  private searches = 0;
  private asked = 0;

  constructor(private readonly parts: FolderSearchParts) {
    // It was found before the relay parked.
    if (parts.target.folder !== undefined) [this.ofEntry, this.ofRoots] = [Promise.resolve(), Promise.resolve()];
  }

  /** Begins what is left to do. Undefined where the folder is known as well as it can be for now. */
  pending(): Promise<void> | undefined {
    const { relay, target } = this.parts;
    if (!target.dependsOnFolder) return undefined;
    this.ofEntry ??= this.counted(this.readEntry());
    const hasRoots = valueAt(relay.session.handshake?.body, 'params', 'capabilities', 'roots') !== undefined;
    if (hasRoots) this.ofRoots ??= this.counted(this.ofEntry.then(() => this.askForRoots()));
    return this.searches > 0 ? (this.ofRoots ?? this.ofEntry) : undefined;
  }

  /** Whether a message from the client is the answer to our own question, which the server must not see. */
  takes(message: Message): boolean {
    if (message.method === 'notifications/roots/list_changed') {
      this.ofRoots = undefined;
      void this.pending();
    }
    if (message.kind !== 'response' || !message.id.startsWith(ID_PREFIX)) return false;
    const uris = listAt(message.body, 'result', 'roots').map((root) => stringAt(root, 'uri') ?? '');
    this.choose(uris.flatMap((uri) => attempt(() => fileURLToPath(uri)) ?? []));
    this.answered?.();
    return true;
  }

  private counted(work: Promise<void>): Promise<void> {
    this.searches++;
    return work.finally(() => this.searches--);
  }

  /** An entry's `cwd` moves its relay out of the project. */
  private async readEntry(): Promise<void> {
    const { target, project } = this.parts;
    const ofClient = processReader(process.platform).details.workingDirectory(process.ppid);
    const entry = ofClient === project ? undefined : await target.origin.entry();
    const folder = entry?.project ?? (entry?.cwd ? ofClient : undefined);
    if (folder) this.choose([folder]);
  }

  private async askForRoots(): Promise<void> {
    const { writer } = this.parts.relay;
    const answer = new Promise<void>((resolve) => {
      this.answered = resolve;
    });
    writer.tell(request(`${ID_PREFIX}${++this.asked}"`, 'roots/list'));
    writer.flush();
    await within(ROOTS_WAIT_MS, answer);
  }

  /** The relay's own folder is the more exact where it lies in one of these. Of several, one with limits wins. */
  private choose(folders: readonly string[]): void {
    const { target, project, moved } = this.parts;
    const { projects = [], byProject = {}, ownOptionsIn = {} } = target.settings.entry;
    const limited = [...projects, ...Object.keys({ ...byProject, ...ownOptionsIn })];
    if (folders.length === 0) return;
    target.folder = isInProjects(folders, project, homedir())
      ? project
      : (folders.find((folder) => isInProjects(limited, folder, homedir())) ?? folders[0]);
    moved();
  }
}
