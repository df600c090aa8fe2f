import type { ComponentChildren, VNode } from 'preact';
import type { Inspection } from '../../../src/inspect/saved.ts';
import { openDialog } from '../base/dialogs.tsx';
import { Meter } from '../charts/meter.tsx';
import { ago, amount, NONE } from '../format.ts';
import { FIGURES, ProbeResult } from '../parts/inspection.tsx';
import { BAD, Badge, GOOD } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Scroller } from '../ui/layout.tsx';

const COSTLIEST = 4;

export type Compared = Inspection & { usedBy: string[] };

export function showInspection(inspection: Inspection): void {
  void openDialog(inspection.package, () => <ProbeResult report={inspection} />);
}

function CostliestTools({ tools }: Inspection): VNode {
  const costliest = tools.toSorted((a, b) => b.tokens - a.tokens).slice(0, COSTLIEST);
  return (
    <ul>
      {costliest.map(({ name, tokens }) => (
        <li key={name}>
          <code>{name}</code> <small>{amount(tokens)}</small>
        </li>
      ))}
    </ul>
  );
}

/** A column for each result. */
export function Comparison({ results }: { results: readonly Compared[] }): VNode {
  const largest = Math.max(...results.map(({ tokens }) => tokens));
  const rows: Record<string, (result: Compared) => ComponentChildren> = {
    Result: ({ diagnosis }) => <Badge look={diagnosis ? BAD : GOOD}>{diagnosis?.cause ?? 'works'}</Badge>,
    Version: ({ version }) => version ?? NONE,
    ...FIGURES,
    Tokens: ({ tokens }) => <Meter value={tokens} largest={largest} />,
    Protocol: ({ protocolVersion }) => protocolVersion ?? NONE,
    'Stray lines': ({ strayLines }) => amount(strayLines),
    'Costliest tools': (result) => <CostliestTools {...result} />,
    'Used by': ({ usedBy }) => usedBy.join(', ') || NONE,
    Inspected: ({ inspectedAt }) => ago(inspectedAt),
    Report: (result) => (
      <Button label={`Open the report on ${result.package}`} onClick={() => showInspection(result)}>
        Open
      </Button>
    ),
  };
  return (
    <Scroller label="Results side by side">
      <table class="comparison">
        <thead>
          <tr>
            <th>Package</th>
            {results.map((result, index) => (
              <th key={index}>
                {result.package} <small>{result.args.join(' ')}</small>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Object.entries(rows).map(([title, cell]) => (
            <tr key={title}>
              <th scope="row">{title}</th>
              {results.map((result, index) => (
                <td key={index}>{cell(result)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}
