import type { VNode } from 'preact';
import type { ServerSelector } from '../../../src/core/servers.ts';
import type { EditableServer } from '../../../src/operations/editing/editable.ts';
import type { ConfigRow } from '../../../src/operations/supervision/config.ts';
import type { StatusRow } from '../../../src/operations/supervision/status.ts';
import { queryString } from '../data/route.ts';
import { useRead } from '../data/use-read.ts';
import { optionsDraftOf } from '../edit/draft.ts';
import { openEditForm, placeOf, targetFor } from '../edit/edit-form.tsx';
import { reviewEdit } from '../edit/review-edit.tsx';
import { SHARING_NAMES } from '../edit/sharing.ts';
import { counted } from '../format.ts';
import { projectsLink } from '../projects.tsx';
import { Button, VerbButton } from '../ui/button.tsx';
import { Facts, Loaded, Panel } from '../ui/layout.tsx';

/** They seldom change but by a click, after which they are read at once. */
const OPTIONS_MS = 15_000;

const code = (text: string | null): VNode | null => (text ? <code class="path">{text}</code> : null);

const pairs = (values: Record<string, string>): string =>
  Object.entries(values)
    .map((pair) => pair.join(' = '))
    .join('\n');

function Entry({ entry }: { entry: ConfigRow }): VNode {
  const { command, args, url, cwd, env, headers, file, scope, transport, overriddenBy, enabled, approved } = entry;
  const notes = [
    !enabled && 'Disabled.',
    !approved && 'Its client has not approved it.',
    overriddenBy && `Overridden by the ${overriddenBy.scope} entry in ${overriddenBy.file}.`,
  ];
  const facts = {
    Command: code(command),
    Arguments: code(args.join('\n')),
    URL: code(url),
    Folder: code(cwd),
    Variables: code(pairs(env)),
    Headers: code(pairs(headers)),
    Transport: transport,
    Scope: scope,
    File: code(file),
    Note: notes.filter(Boolean).join(' '),
  };
  return <Facts of={facts} />;
}

function OptionFacts({ server: { name, options, limitedIn } }: { server: EditableServer }): VNode {
  const { share, idleMinutes, projects, trace, watch, watched, why, notes } = optionsDraftOf(options);
  const folders = limitedIn.map((project) => (
    <p key={project}>
      <a href={projectsLink(name, project)}>{project}</a>
    </p>
  ));
  const facts = {
    Sharing: share && SHARING_NAMES.find(([value]) => value === share)?.[1],
    'Idle stop': idleMinutes && (idleMinutes === '0' ? 'Never' : `After ${counted(Number(idleMinutes), 'minute')}`),
    'Only in': code(projects),
    'Limited in': folders.length > 0 && folders,
    Trace: trace && 'Arguments and results are logged.',
    Watch: watch && (code(watched) ?? 'It restarts when its source changes.'),
    'It is for': why,
    Notes: notes,
  };
  return <Facts of={facts} />;
}

/** A user-wide entry runs in a project, and does not live there. */
const entryOf = ({ name, client, project, scope }: StatusRow): ServerSelector => ({
  name,
  client: client ?? undefined,
  project: (scope !== 'user' && project) || undefined,
});

export function EditButton({ row }: { row: StatusRow }): VNode {
  return <VerbButton verb="Edit" of={row.name} onClick={() => openEditForm(entryOf(row))} />;
}

export function Config({ row }: { row: StatusRow }): VNode {
  const { name } = row;
  const reading = useRead('config', { name });
  const selector = entryOf(row);
  const editable = useRead('editable', { name, project: selector.project }, OPTIONS_MS).data;
  const target = editable && targetFor(editable, selector);
  const concerning = (entries: ConfigRow[]): ConfigRow[] => {
    const inReach = entries.filter(({ project }) => project === null || project === row.project);
    const ofItsClient = inReach.filter(({ client }) => client === row.client);
    return ofItsClient.length > 0 ? ofItsClient : inReach;
  };
  const tools = target && (
    <>
      <VerbButton
        verb={target.enabled ? 'Disable' : 'Enable'}
        of={name}
        onClick={() => reviewEdit({ name, ...placeOf(target), entry: { enabled: !target.enabled } })}
      />
      <Button onClick={() => openEditForm(selector, 'options')}>Options</Button>
    </>
  );
  return (
    <Panel title="Config" tools={tools}>
      <div class="stack padded config">
        <Loaded reading={reading}>
          {({ servers }) => concerning(servers).map((entry) => <Entry key={entry.file + entry.scope} entry={entry} />)}
        </Loaded>
        {editable && <OptionFacts server={{ ...editable, options: (target ?? editable).options }} />}
        <div class="spread">
          {editable?.runsPackage && (
            <a class="button" href={`#/updates${queryString({ server: name })}`}>
              Check for an update
            </a>
          )}
          <a class="button" href={projectsLink(name, row.project)}>
            Choose it by project
          </a>
        </div>
      </div>
    </Panel>
  );
}
