import type { VNode } from 'preact';
import type { ConfigRow } from '../../../src/operations/supervision/config.ts';
import type { StatusRow } from '../../../src/operations/supervision/status.ts';
import { useRead } from '../data/use-read.ts';
import { Facts, Loaded, Panel } from '../ui/layout.tsx';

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

export function Config({ row }: { row: StatusRow }): VNode {
  const reading = useRead('config', { name: row.name });
  const concerning = (entries: ConfigRow[]): ConfigRow[] => {
    const inReach = entries.filter(({ project }) => project === null || project === row.project);
    const ofItsClient = inReach.filter(({ client }) => client === row.client);
    return ofItsClient.length > 0 ? ofItsClient : inReach;
  };
  return (
    <Panel title="Config">
      <div class="stack padded">
        <Loaded reading={reading}>
          {({ servers }) => concerning(servers).map((entry) => <Entry key={entry.file + entry.scope} entry={entry} />)}
        </Loaded>
      </div>
    </Panel>
  );
}
