import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { type JsonObject, stringAt } from '../../../src/core/json.ts';
import type { CallResult } from '../../../src/operations/catalog/call.ts';
import { amount, bytes } from '../format.ts';
import { Output } from '../ui/text.tsx';

/** The browser takes seconds to lay out much more. */
const MAX_CHARACTERS = 200_000;
const MAX_BLOCKS = 100;

const sizeOf = (base64: string): string =>
  bytes(Math.floor(((base64.length - base64.slice(-2).replace(/[^=]/g, '').length) * 3) / 4));

function Text({ label, text }: { label: string; text: string }): VNode {
  if (text.trim() === '') return <small>The text is empty.</small>;
  return (
    <>
      <Output label={label} text={text.slice(0, MAX_CHARACTERS)} />
      {text.length > MAX_CHARACTERS && (
        <small>
          These are the first {amount(MAX_CHARACTERS)} of {amount(text.length)} characters.
        </small>
      )}
    </>
  );
}

/** Decoded to pixels and drawn, so that nothing in it can run or load, and the page's policy stays as strict as it is. */
function Picture({ data, type }: { data: string; type: string }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [size, setSize] = useState<string | null>();
  useEffect(() => {
    const draw = async (): Promise<string> => {
      const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))]));
      const { width, height } = bitmap;
      Object.assign(canvas.current ?? {}, { width, height });
      canvas.current?.getContext('bitmaprenderer')?.transferFromImageBitmap(bitmap);
      return `${width} × ${height}`;
    };
    draw().then(setSize, () => setSize(null));
  }, [data]);
  return (
    <>
      <canvas ref={canvas} role="img" aria-label="The image that the tool returned" hidden={!size} />
      <small>
        {size === null
          ? `It returned an image that cannot be shown here (${type}, ${sizeOf(data)}).`
          : [type, size, sizeOf(data)].filter(Boolean).join(' · ')}
      </small>
    </>
  );
}

function Binary({ data, type = 'of no stated type' }: { data: string; type: string | undefined }): VNode {
  if (type.startsWith('image/')) return <Picture data={data} type={type} />;
  return <small>{`It returned data that is not shown here (${type}, ${sizeOf(data)}).`}</small>;
}

/** An address from a server stays text. */
function Block({ block }: { block: JsonObject }): VNode {
  const source = block.type === 'resource' ? block.resource : block;
  const [uri, text, type] = ['uri', 'text', 'mimeType'].map((key) => stringAt(source, key));
  const data = stringAt(source, 'data') ?? stringAt(source, 'blob');
  const about = [stringAt(source, 'name'), stringAt(source, 'description')].filter(Boolean).join(': ');
  const isKnown = (uri ?? text ?? data) !== undefined;
  return (
    <div class="stack tight">
      {uri !== undefined && (
        <p>
          <span class="tag">{block.type === 'resource' ? 'resource' : 'link'}</span> <code>{uri}</code>{' '}
          <small>{about}</small>
        </p>
      )}
      {text !== undefined && <Text label="Text of the result" text={text} />}
      {data !== undefined && <Binary data={data} type={type} />}
      {!isKnown && <Text label="Part of the result" text={JSON.stringify(block, null, 2)} />}
    </div>
  );
}

export function Result({ content, structuredContent }: CallResult): VNode {
  const hasStructure = structuredContent !== undefined;
  return (
    <>
      {content.slice(0, MAX_BLOCKS).map((block, index) => (
        <Block key={index} block={block} />
      ))}
      {content.length > MAX_BLOCKS && (
        <small>{`These are the first ${MAX_BLOCKS} of ${amount(content.length)} parts.`}</small>
      )}
      {hasStructure && (
        <div class="stack tight">
          <h3>Structured content</h3>
          <Text label="Structured content" text={JSON.stringify(structuredContent, null, 2)} />
        </div>
      )}
      {content.length === 0 && !hasStructure && <small>The result is empty.</small>}
    </>
  );
}
