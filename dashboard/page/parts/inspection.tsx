import type { VNode } from 'preact';
import type { ProbeReport } from '../../../src/mcp-client/probe/report.ts';
import { amount, bytes, counted, duration } from '../format.ts';
import { BAD, GOOD, WARN } from '../ui/badge.tsx';
import { Facts, Note } from '../ui/layout.tsx';
import { Output } from '../ui/text.tsx';
import { Verdict } from '../ui/verdict.tsx';
import { ToolTable } from './tools.tsx';

export const FIGURES: Record<string, (report: ProbeReport) => string> = {
  Tools: ({ tools }) => amount(tools.length),
  Tokens: ({ tokens }) => amount(tokens),
  Start: ({ startMs }) => duration(startMs),
  Memory: ({ memoryBytes }) => bytes(memoryBytes),
  Prompts: ({ prompts }) => amount(prompts.length),
  Resources: ({ resources }) => amount(resources.length),
};

export function ProbeResult({ report }: { report: ProbeReport }): VNode {
  const { diagnosis, serverInfo, protocolVersion, tools, strayLines, toolProblems, stderr } = report;
  const warnings = [
    ...report.warnings,
    ...(strayLines > 0 ? [`It wrote ${counted(strayLines, 'line')} to stdout that were no JSON-RPC.`] : []),
    ...toolProblems.map(({ tool, problem }) => `The tool ${tool} ${problem}.`),
  ];
  const who = serverInfo ? [serverInfo.name, serverInfo.version].filter(Boolean).join(' ') : 'It';
  const figures = Object.entries(FIGURES).map(([title, of]) => [title, of(report)]);
  return (
    <>
      <Note look={diagnosis ? BAD : GOOD}>
        {diagnosis ? <Verdict {...diagnosis} /> : `${who} answered in protocol ${protocolVersion}.`}
      </Note>
      {protocolVersion && <Facts kind="figures" of={Object.fromEntries(figures)} />}
      {warnings.length > 0 && (
        <Note look={WARN}>
          {warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </Note>
      )}
      {tools.length > 0 && (
        <div class="panel">
          <ToolTable tools={tools} />
        </div>
      )}
      {stderr && (
        <details>
          <summary>stderr</summary>
          <Output label="stderr" text={stderr} fromEnd />
        </details>
      )}
    </>
  );
}
