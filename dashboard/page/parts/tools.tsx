import type { VNode } from 'preact';
import type { ToolDetail } from '../../../src/operations/supervision/server-detail.ts';
import { Meter } from '../charts/meter.tsx';
import { amount, duration } from '../format.ts';
import { TryButton } from '../try/button.tsx';
import { ColumnHeads, Empty, Panel, Scroller } from '../ui/layout.tsx';

type Tool = Pick<ToolDetail, 'name' | 'description' | 'tokens'> & Partial<ToolDetail>;

/** The costliest first. Usage is shown where the tools come with it. */
export function ToolTable({ tools }: { tools: readonly Tool[] }): VNode {
  const sorted = tools.toSorted((a, b) => b.tokens - a.tokens);
  const usage = tools.some(({ calls }) => calls !== undefined) ? ['Calls', 'Failed', 'Mean'] : [];
  return (
    <Scroller label="Tools" kind="tall">
      <table class="tools">
        <thead>
          <tr>
            <th>Tool</th>
            <ColumnHeads kind="figure" titles={['Tokens', ...usage]} />
          </tr>
        </thead>
        <tbody>
          {sorted.map(({ name, description, tokens, shown = true, calls, errors = 0, meanMs = null }, index) => (
            <tr key={index}>
              <th scope="row">
                <code>{name}</code> {!shown && <span class="tag">hidden</span>}
                <TryButton tool={name} />
                <small title={description}>{description}</small>
              </th>
              <td class="figure">
                <Meter value={tokens} largest={sorted[0]?.tokens ?? 0} />
              </td>
              {calls !== undefined &&
                [amount(calls), amount(errors), duration(meanMs)].map((text, column) => (
                  <td key={column} class="figure">
                    {text}
                  </td>
                ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

export function Tools({ tools }: { tools: readonly ToolDetail[] | null }): VNode {
  return (
    <Panel title={tools ? `Tools (${tools.length})` : 'Tools'}>
      {tools === null && <Empty>Its tools have not been seen yet. Probe lists them.</Empty>}
      {tools?.length === 0 && <Empty>It offers no tools.</Empty>}
      {tools?.[0] && <ToolTable tools={tools} />}
    </Panel>
  );
}
