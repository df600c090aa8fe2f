import type { VNode } from 'preact';
import type { ToolDetail } from '../../../src/operations/supervision/server-detail.ts';
import { Meter } from '../charts/meter.tsx';
import { Scroller } from '../ui/layout.tsx';

type Tool = Pick<ToolDetail, 'name' | 'description' | 'tokens'>;

/** The tools of a server that was only tried, the costliest first. */
export function ToolTable({ tools }: { tools: readonly Tool[] }): VNode {
  const sorted = tools.toSorted((a, b) => b.tokens - a.tokens);
  return (
    <Scroller label="Tools" kind="tall">
      <table class="tools">
        <thead>
          <tr>
            <th>Tool</th>
            <th class="figure">Tokens</th>
          </tr>
        </thead>
        <tbody>
          {sorted.map(({ name, description, tokens }, index) => (
            <tr key={index}>
              <th scope="row">
                <code>{name}</code>
                <small title={description}>{description}</small>
              </th>
              <td class="figure">
                <Meter value={tokens} largest={sorted[0]?.tokens ?? 0} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}
