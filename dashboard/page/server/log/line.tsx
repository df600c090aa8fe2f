import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { OWN_CLIENT } from '../../../../plugins/client-names.ts';
import { forPeople } from '../../../../src/core/diagnosis.ts';
import { tryParseJson } from '../../../../src/core/json.ts';
import type { PlacedLine } from '../../../../src/operations/supervision/logs.ts';
import { Icon } from '../../base/icon.tsx';
import { bytes, duration, matches, moment } from '../../format.ts';
import { BAD, GOOD, Places } from '../../ui/badge.tsx';

/** Enough to find the place, and few enough that a search for one letter stays quick to draw. */
const MAX_MARKS = 10;

function marked(text: string, search: string): ComponentChildren {
  if (search === '') return text;
  const found = text.matchAll(new RegExp(search.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'), 'gi'));
  let end = 0;
  const parts = [...found].slice(0, MAX_MARKS).flatMap(({ 0: match, index }) => {
    const between = text.slice(end, index);
    end = index + match.length;
    return [between, <mark key={index}>{match}</mark>];
  });
  return [...parts, text.slice(end)];
}

/** What was cut short when it was stored is no longer JSON, and stays as it is. So does what indenting would alter. */
function indented(json: string): string {
  const value = tryParseJson(json);
  return JSON.stringify(value) === json ? JSON.stringify(value, null, 2) : json;
}

function Trace({ line, search }: { line: PlacedLine; search: string }): VNode {
  const isOnlyMatch = search !== '' && !matches(search, line.tool, line.text);
  const [isOpen, setOpen] = useState(isOnlyMatch);
  const parts = Object.entries({ Arguments: line.arguments, Result: line.result });
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Arguments and result</summary>
      {isOpen && (
        <dl class="facts">
          {parts.map(([term, json = '']) => (
            <div key={term}>
              <dt>{term}</dt>
              <dd>
                <pre>{marked(matches(search, indented(json)) ? indented(json) : json, search)}</pre>
              </dd>
            </div>
          ))}
        </dl>
      )}
    </details>
  );
}

function Call({ line, search }: { line: PlacedLine; search: string }): VNode {
  const { tool, ok, ms, text, bytes: size } = line;
  const { tone, icon } = ok ? GOOD : BAD;
  const figures = [ok ? 'ok' : 'failed', ms !== null && duration(ms), size !== undefined && bytes(size)];
  return (
    <div class={`call ${tone}`}>
      <p>
        <Icon name={icon} /> <strong>{marked(tool ?? '', search)}</strong>
        <small>{figures.filter(Boolean).join(' · ')}</small>
      </p>
      {text && <pre>{marked(forPeople(text), search)}</pre>}
      {line.arguments !== undefined && <Trace line={line} search={search} />}
    </div>
  );
}

interface LineProps {
  line: PlacedLine;
  search: string;
  /** The line above is from another copy. */
  namesCopy: boolean;
}

export function Line({ line, search, namesCopy }: LineProps): VNode {
  const { time, kind, text, client, project, relay } = line;
  return (
    <li>
      {namesCopy && (
        <small class="origin">
          {client === OWN_CLIENT ? 'A separate copy' : <Places clients={[client]} project={project} />}
          {relay && ` · relay ${Number.parseInt(relay, 10)}`}
        </small>
      )}
      <time dateTime={time}>{moment(time, true)}</time>
      {kind === 'call' ? <Call line={line} search={search} /> : <pre>{marked(text, search)}</pre>}
    </li>
  );
}
