import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { openDialog } from '../base/dialogs.tsx';
import { useRead } from '../data/use-read.ts';
import { Notices } from '../notices.tsx';
import { review } from '../review.tsx';
import { Button } from '../ui/button.tsx';
import { Field, Form } from '../ui/fields.tsx';
import { Loaded } from '../ui/layout.tsx';
import { Output } from '../ui/text.tsx';

function PasteForm({ close }: { close(): void }): VNode {
  const [text, setText] = useState('');
  const [name, setName] = useState('');
  const names = name.trim() ? [name.trim()] : undefined;
  return (
    <Form submit="Preview" onSubmit={() => review({ action: 'import', document: text, names }).then(close)}>
      <Field
        label="Config"
        rows={12}
        required
        placeholder={'{ "mcpServers": { … } }'}
        hint="Any client's config, or a snippet or command from a README. Secrets in it are moved out of the inventory."
        value={text}
        onChange={setText}
      />
      <Field label="Name" hint="Only for a server that comes without one." value={name} onChange={setName} />
    </Form>
  );
}

export const openPaste = (): Promise<void> =>
  openDialog('Paste to import', (close) => <PasteForm close={close} />, 'narrow');

const OWN_FORMAT = { id: 'mcp-manager', name: 'mcp-manager, for another machine' };

function Export(): VNode {
  const clients = useRead('clients', {}).data?.clients ?? [];
  const [format, setFormat] = useState('json');
  const [copied, setCopied] = useState<string>();
  const [names, setNames] = useState<string[]>();
  const reading = useRead('export', { format, names: names?.join('\n') });

  const copy = (text: string): Promise<void> => navigator.clipboard.writeText(text).then(() => setCopied(text));
  return (
    <>
      <label class="spread">
        Format
        <select value={format} onChange={(event) => setFormat(event.currentTarget.value)}>
          {[{ id: 'json', name: 'mcpServers JSON' }, OWN_FORMAT, ...clients].map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <Loaded reading={reading}>
        {({ text, notices }) => (
          <>
            <Notices notices={notices} retry={({ names }) => setNames(names)} />
            <Output label="Exported config" text={text} />
            <div class="dialog-foot">
              <small class="grow">
                {format === OWN_FORMAT.id ? 'It keeps every option' : 'It needs no relay'}, and holds no secret's value.
              </small>
              {names && <Button onClick={() => setNames(undefined)}>Back to all servers</Button>}
              <Button kind="primary" onClick={() => copy(text)}>
                {copied === text ? 'Copied' : 'Copy'}
              </Button>
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

export const openExport = (): Promise<void> => openDialog('Export the inventory', () => <Export />);
