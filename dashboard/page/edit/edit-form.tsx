import type { VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import type { ServerSelector } from '../../../src/core/servers.ts';
import type { EditableServer, EditTarget } from '../../../src/operations/editing/editable.ts';
import { openDialog } from '../base/dialogs.tsx';
import { unlockedRequest } from '../data/requests.ts';
import { queryString } from '../data/route.ts';
import { folderName } from '../format.ts';
import { INFO, WARN } from '../ui/badge.tsx';
import { Choice, Form, Tick } from '../ui/fields.tsx';
import { Note } from '../ui/layout.tsx';
import { binderOf, launchChanges, launchDraftOf, optionChanges, optionsDraftOf } from './draft.ts';
import { LaunchFields } from './launch-fields.tsx';
import { OptionFields } from './option-fields.tsx';
import { type EditInput, reviewEdit } from './review-edit.tsx';
import { sharingMeans } from './sharing.ts';

export type EditPart = 'launch' | 'options';

const PARTS: [EditPart, string][] = [
  ['launch', 'What it starts'],
  ['options', 'Options'],
];

function titleOf({ isInventory, client, clients, project }: EditTarget): string {
  if (isInventory && !client)
    return clients.length > 0 ? `Your inventory, and so ${clients.join(', ')}` : 'Your inventory';
  if (clients.length > 1) return `All its clients: ${clients.join(', ')}`;
  return `The entry in ${clients[0]}${project ? ` for ${folderName(project)}` : ''}`;
}

/** The widest definition that this client runs in this project. A project's own entry wins there. */
export function targetFor({ targets }: EditableServer, { client, project }: ServerSelector): EditTarget | undefined {
  const ofClient = targets.filter(({ clients }) => client === undefined || clients.includes(client));
  const own = project === undefined ? undefined : ofClient.find((target) => target.project === project);
  return own ?? ofClient.find((target) => target.project === undefined) ?? ofClient[0] ?? targets[0];
}

/** What makes an edit change this target. A single entry needs no narrowing, and the inventory's has no project. */
export function placeOf({ client, project, isInventory, clients }: EditTarget): Omit<EditInput, 'name'> {
  return { client, project, userWide: client !== undefined || (!isInventory && clients.length > 1) };
}

function TargetChoice(props: { targets: EditTarget[]; target: EditTarget; choose(target: EditTarget): void }): VNode {
  const { targets, target, choose } = props;
  const id = useId();
  return (
    <div class="field">
      <label for={id}>Where to change it</label>
      <select
        id={id}
        value={targets.indexOf(target)}
        onChange={(event) => choose(targets[Number(event.currentTarget.value)] ?? target)}
      >
        {targets.map((one, index) => (
          <option key={index} value={index}>
            {titleOf(one)}
          </option>
        ))}
      </select>
    </div>
  );
}

interface EditFormProps {
  server: EditableServer;
  first: EditTarget;
  firstPart: EditPart;
  close(): void;
}

function EditForm({ server, first, firstPart, close }: EditFormProps): VNode {
  const { name, targets, withoutRelay } = server;
  const [part, setPart] = useState(firstPart);
  const [target, setTarget] = useState(first);
  const [launch, setLaunch] = useState(launchDraftOf(first));
  const [options, setOptions] = useState(optionsDraftOf(first.options));
  const choose = (chosen: EditTarget): void => {
    // What was typed stays, as long as it is a change to the same thing.
    if (JSON.stringify(launchDraftOf(chosen)) !== JSON.stringify(launchDraftOf(target)))
      setLaunch(launchDraftOf(chosen));
    if (JSON.stringify(chosen.options) !== JSON.stringify(target.options)) setOptions(optionsDraftOf(chosen.options));
    setTarget(chosen);
  };
  const submit = async (): Promise<void> => {
    const ofLaunch = launchChanges(launchDraftOf(target), launch);
    const entry = { ...ofLaunch, ...optionChanges(target.options, options) };
    const isGiven = (value: unknown): boolean => value !== undefined;
    if (!Object.values(entry).some(isGiven)) throw new Error('You have not changed anything.');
    // The inventory's options are no project's, not even that in which the manager runs.
    const isOptions = !Object.values(ofLaunch).some(isGiven);
    const place = { ...placeOf(target), ...(isOptions && target.isInventory && { userWide: true }) };
    const explanation = isGiven(entry.share) ? sharingMeans(options.share) : undefined;
    if (await reviewEdit({ name, ...place, entry }, explanation)) close();
  };
  const boundLaunch = binderOf(launch, setLaunch);
  return (
    <Form submit="Review the change" onSubmit={submit}>
      <Choice label="Part of the entry" options={PARTS} value={part} onChange={setPart} />
      {targets.length > 1 && <TargetChoice targets={targets} target={target} choose={choose} />}
      {part === 'launch' ? (
        <>
          {target.owner ? (
            <Note look={INFO}>{`${target.owner} You can only enable or disable it.`}</Note>
          ) : (
            <LaunchFields bound={boundLaunch} isInventory={target.isInventory} />
          )}
          <Tick label="Enabled" {...boundLaunch('enabled')} />
        </>
      ) : (
        <>
          {withoutRelay.length > 0 && (
            <Note
              look={WARN}
            >{`Options hold only behind a relay, and it has none in ${withoutRelay.join(', ')}.`}</Note>
          )}
          <OptionFields
            name={name}
            bound={binderOf(options, setOptions)}
            isLocal={launch.transport === 'stdio'}
            isInventory={target.isInventory}
          />
        </>
      )}
    </Form>
  );
}

/** Opens the form for any server, in a client's file or in the inventory. It starts at the entry that `selector` means. */
export async function openEditForm(selector: ServerSelector, part: EditPart = 'launch'): Promise<void> {
  const { name, project } = selector;
  const server = await unlockedRequest<EditableServer>(`/api/editable${queryString({ name, project })}`);
  const first = targetFor(server, selector);
  if (!first) throw new Error(`No file that we know defines ${name}, so it cannot be edited here.`);
  void openDialog(
    `Edit ${name}`,
    (close) => <EditForm server={server} first={first} firstPart={part} close={close} />,
    'narrow',
  );
}
