const figure = (value) => Number(value.toPrecision(3)).toLocaleString('en-US', { maximumFractionDigits: 4 });

/** Such as "direct 0.05 ms, relay 0.11 ms". */
export function figures(values, unit) {
  return Object.entries(values)
    .map(([name, value]) => `${name} ${figure(value)}${unit && ` ${unit}`}`)
    .join(', ');
}

const ratioResult = (ratio, target, isMet) => ({ result: `${figure(ratio)} ×`, target, isMet });

export const atMost = (limit, what, ratio) => ratioResult(ratio, `at most ${limit} × ${what}`, ratio <= limit);
export const atLeast = (limit, what, ratio) => ratioResult(ratio, `at least ${limit} × ${what}`, ratio >= limit);
export const withoutTarget = (ratio) => ratioResult(ratio, '', undefined);

export function markdownTable(lines) {
  const cells = lines.map(({ measure, medians, result, target, isMet }) => [
    measure,
    medians,
    result,
    target,
    isMet === undefined ? '' : isMet ? 'met' : '**missed**',
  ]);
  const head = ['Measure', 'Medians', 'Result', 'Target', 'Verdict'];
  return [head, head.map(() => '---'), ...cells].map((row) => `| ${row.join(' | ')} |`).join('\n');
}
