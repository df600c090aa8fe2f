import { loadClients } from '../../clients/descriptors.ts';
import { readOptInFolders } from '../../config/opt-in.ts';
import { flagsOf, ownCommand } from '../../config/own-command.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import { UsageError } from '../../core/errors.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import type { Metadata } from '../../inspect/lookup/metadata.ts';
import { checkServerName, validEntry } from '../../inventory/entries.ts';
import { secretReference } from '../../inventory/secrets.ts';
import type { TemplateInput } from '../../inventory/template.ts';
import type { ProbeReport } from '../../mcp-client/probe/report.ts';
import type { Principal } from '../../servers/call-target.ts';
import type { Consent, Context } from '../../servers/context.ts';
import { notice, type Plan, withNotices } from '../../sync/engine/plan.ts';
import type { ProbeLimits } from '../diagnosis/probe.ts';
import { rememberProbed } from '../diagnosis/remember-probed.ts';
import { isKnownName } from '../inventory/edit/places.ts';
import { reloadStep } from '../repair/setup/outcome.ts';
import type { WrapRequest } from '../sync/request.ts';
import { type Additions, InstallDraft } from './draft.ts';
import { runQuestion, writeQuestion } from './questions.ts';
import { type FoundServer, findServer, type SourceRequest } from './source.ts';
import { type InstallTrial, type PendingTrial, tryEntry } from './trial.ts';
import { type NewServer, previewInstall, writeInstall } from './write.ts';

/** A server may name its missing variables one start at a time. */
const MAX_TRIALS = 4;

export interface InstallRequest extends SourceRequest, Additions, ProbeLimits, Pick<WrapRequest, 'synced'> {
  /** By the names of its inputs. Only the user may give a secret one. */
  values?: Readonly<Record<string, string>>;
  /** Says what it would need and write, and neither asks nor runs anything. */
  dryRun?: boolean;
  pendingTrial?: PendingTrial;
}

export interface InstallResult {
  ok: boolean;
  /** Nothing is written unless it is `installed`. */
  outcome: 'installed' | 'planned' | 'declined' | 'needs-consent' | 'needs-value' | 'failed';
  name: string;
  metadata: Metadata | null;
  entry: InventoryEntry;
  /** All that it can be given. */
  inputs: TemplateInput[];
  /** The names of those that have no value. */
  unset: string[];
  /** The names of those that a stored secret would fill. */
  stored: string[];
  /** Null where it was not started, or wants a login first. */
  report: ProbeReport | null;
  plan: Plan;
  /** How each client that got it takes it up. */
  clients: { client: string; step: string }[];
  /** What the user runs next: the login, or the install that could not ask them. */
  command: string | null;
}

/** The command with which the user makes the same request. A snippet does not fit on one. */
function commandFor({
  source,
  version,
  via,
  name,
  clients,
  values = {},
  keys = [],
  args = [],
}: InstallRequest): string {
  return ownCommand(
    'install',
    ...(/\n/.test(source.trim()) ? ['--from', 'FILE'] : [source.trim()]),
    ...flagsOf({ at: version, via, name, clients }),
    ...Object.entries(values).flatMap(([input, value]) => ['--set', `${input}=${value}`]),
    ...keys.flatMap((key) => ['--key', key]),
    ...(args.length > 0 ? ['--', ...args] : []),
  );
}

class Installation {
  private readonly draft: InstallDraft;
  private readonly redactor: Redactor;
  private readonly asked = new Set<string>();
  private trial: InstallTrial | undefined;

  constructor(
    private readonly context: Context,
    private readonly request: InstallRequest,
    private readonly found: FoundServer,
    private readonly principal: Principal,
  ) {
    this.draft = new InstallDraft(context, request.name ?? found.name, found.template);
    this.draft.add(request);
    for (const [name, value] of Object.entries(request.values ?? {})) {
      if (principal !== 'user' && this.draft.inputNamed(name).secret)
        throw new UsageError(`${name} is a secret. Leave it out: the user is asked for it.`);
      this.draft.set(name, value);
    }
    this.redactor = redactorFor(context, [this.draft.filled()]);
    this.redactor.learn(this.draft.secretValues);
  }

  async run(): Promise<InstallResult> {
    const { context, draft, redactor, request } = this;
    const { name } = draft;
    if (isKnownName(context, name)) {
      const message = 'You have a server of this name already. Give this one another name.';
      const notices = [notice('conflict', message, { name }, { kind: 'update', name })];
      return this.result('failed', { action: 'add', written: false, ok: false, files: [], notices });
    }
    const first = await previewInstall(context, this.server());
    if (!first.ok || request.dryRun) return this.result(first.ok ? 'planned' : 'failed', first);

    const stored = draft.open.flatMap((input) => draft.storedFor(input) ?? []);
    const mayRun = await context.confirm(
      redactor.text(runQuestion(name, this.server().entry, stored, this.found.metadata)),
    );
    if (mayRun !== 'yes') return this.refused(mayRun, first);
    const trial = await this.tryWithValues(stored);
    if (!trial) return this.result('needs-value', first);
    if (!trial.report.ok && !trial.needsLogin) return this.result('failed', first);

    const server = this.server();
    const preview = await previewInstall(context, server);
    if (!preview.ok) return this.result('failed', preview);
    const mayWrite = await context.confirm(redactor.text(writeQuestion(name, trial, preview)));
    request.pendingTrial?.clear();
    if (mayWrite !== 'yes') return this.refused(mayWrite, preview);
    context.signal?.throwIfAborted();
    const plan = await writeInstall(context, server, preview);
    if (plan.ok && trial.definitions) {
      const subject = {
        stateDir: context.stateDir,
        who: { name, client: null, project: null },
        launch: trial.launch,
        ownVariables: Object.keys(server.entry.env ?? {}),
        redactor,
      };
      trial.report.warnings.push(...rememberProbed(context, subject, trial.definitions));
    }
    if (!plan.ok) return this.result('failed', plan);
    const notes = readOptInFolders(context).map((folder) => {
      const way = { kind: 'add-to-project', name, project: folder } as const;
      return notice('note', `${folder} gets only the servers chosen for it.`, { name }, way);
    });
    return this.result('installed', withNotices(plan, notes));
  }

  private server(): NewServer {
    const { name } = this.draft;
    const { entry, secrets } = this.draft.saved();
    // An address may still lack its beginning.
    if (!entry.url?.startsWith('<')) validEntry(name, { ...entry });
    return { name, entry, secrets, synced: this.request.synced };
  }

  /** Undefined where a required value was not given. `agreed` are the stored secrets that the user knows it gets. */
  private async tryWithValues(agreed: readonly string[]): Promise<InstallTrial | undefined> {
    const { context, draft, redactor } = this;
    const { timeoutMs, pendingTrial } = this.request;
    for (let trials = 1; await this.askValues(agreed); trials++) {
      redactor.learn(draft.secretValues);
      const entry = draft.filled();
      const start = (): Promise<InstallTrial> => tryEntry(context, draft.name, entry, { redactor, timeoutMs });
      this.trial = await (pendingTrial?.of([draft.name, entry], start) ?? start());
      const lacks = this.trial.lacks.filter((name) => !this.asked.has(name));
      if (lacks.length === 0 || trials === MAX_TRIALS) return this.trial;
      for (const name of lacks) draft.require(name);
    }
    return undefined;
  }

  /** A user in person is offered the optional keys too. A page is opened only for what is required. */
  private async askValues(agreed: readonly string[]): Promise<boolean> {
    const { context, draft } = this;
    const storedFor = (input: TemplateInput): string | undefined =>
      agreed.find((name) => name === draft.storedFor(input));
    const inputs = draft.open
      .filter(({ name, required, secret }) => required || (secret && !this.asked.has(name) && !this.trial))
      .map((input) => {
        const stored = storedFor(input);
        return stored ? { ...input, required: false, description: `without one, the stored ${stored} is used` } : input;
      });
    if (inputs.some(({ required }) => required || this.principal === 'user')) {
      const given = await context.askValues?.({ about: draft.name, names: inputs.map(({ name }) => name), inputs });
      for (const [name, value] of Object.entries(given ?? {})) draft.set(name, value);
    }
    for (const input of draft.open) {
      const stored = storedFor(input);
      if (stored) draft.set(input.name, secretReference(stored));
    }
    for (const { name, required } of inputs) if (required) this.asked.add(name);
    return !draft.open.some(({ required }) => required);
  }

  private refused(consent: Exclude<Consent, 'yes'>, plan: Plan): InstallResult {
    return this.result(consent === 'no' ? 'declined' : 'needs-consent', plan);
  }

  private result(outcome: InstallResult['outcome'], plan: Plan): InstallResult {
    const { context, draft, redactor, trial } = this;
    const { name } = draft;
    const isInstalled = outcome === 'installed';
    const reached = loadClients(context).clients.filter(
      ({ id }) => isInstalled && plan.files.some(({ client }) => client === id),
    );
    const login = isInstalled && trial?.needsLogin ? ownCommand('login', name) : null;
    const facts = redactor.data({
      metadata: this.found.metadata ?? null,
      entry: draft.saved().entry,
      report: trial && !trial.needsLogin ? trial.report : null,
      // A note is about an entry that is written.
      plan:
        isInstalled || outcome === 'planned'
          ? plan
          : { ...plan, files: [], notices: plan.notices.filter(({ kind }) => kind !== 'note') },
      clients: reached.map((client) => ({ client: client.id, step: reloadStep(client, [name]) })),
      command: outcome === 'needs-consent' || outcome === 'needs-value' ? commandFor(this.request) : login,
    });
    const unset = draft.open.map((input) => input.name);
    const stored = draft.open.flatMap((input) => (draft.storedFor(input) ? input.name : []));
    return { ok: isInstalled || outcome === 'planned', outcome, name, inputs: draft.inputs, unset, stored, ...facts };
  }
}

/**
 * With the user's yes, starts a new server with the values that it needs. With a second yes, given in view of its tools,
 * it writes the server to the inventory and the clients.
 */
export async function install(
  context: Context,
  request: InstallRequest,
  principal: Principal = 'assistant',
): Promise<InstallResult> {
  const found = await findServer(context, request);
  checkServerName(request.name ?? found.name);
  return new Installation(context, request, found, principal).run();
}
