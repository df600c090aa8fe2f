import { availableParallelism, cpus, loadavg, totalmem, type } from 'node:os';
import { parseArgs } from 'node:util';
import { fleet } from './rows/fleet.js';
import { gateway } from './rows/gateway.js';
import { inventory } from './rows/inventory.js';
import { largeResult } from './rows/large-result.js';
import { launch } from './rows/launch.js';
import { manager } from './rows/manager.js';
import { pausedCall } from './rows/paused-call.js';
import { recovery } from './rows/recovery.js';
import { roundTrip } from './rows/round-trip.js';
import { scale } from './rows/scale.js';
import { status } from './rows/status.js';
import { throughput } from './rows/throughput.js';
import { wake } from './rows/wake.js';
import { continueUnder } from './support/product.js';
import { markdownTable } from './support/report.js';
import { cleanUp } from './support/scratch.js';

const ROWS = new Map(
  Object.entries({
    'round-trip': roundTrip,
    'paused-call': pausedCall,
    throughput,
    gateway,
    'large-result': largeResult,
    launch,
    wake,
    recovery,
    fleet,
    manager,
    scale,
    status,
    inventory,
  }),
);
const USAGE = `Usage: npm run bench -- [ROW…] [--rounds N] [--small] [--node PATH]\nRows: ${[...ROWS.keys()].join(', ')}`;

function readArguments() {
  try {
    const options = { rounds: { type: 'string' }, small: { type: 'boolean' }, node: { type: 'string' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !ROWS.has(name));
    if (unknown) throw new Error(`There is no row named ${unknown}.`);
    if (!/^[1-9]\d*$/.test(values.rounds ?? '1')) throw new Error('--rounds takes a whole number above 0.');
    if (process.platform !== 'linux') throw new Error('The benchmark reads /proc, so it needs Linux.');
    if (values.node) continueUnder(values.node);
    const names = positionals.length > 0 ? positionals : [...ROWS.keys()];
    return { names, settings: { rounds: values.rounds && Number(values.rounds), small: values.small } };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

/** A row that breaks is a miss, and the others still run. */
async function runRow(name, settings) {
  console.error(`Measuring ${name}…`);
  try {
    const lines = await ROWS.get(name)(settings);
    for (const { measure, medians, result } of lines) console.error(`  ${measure}: ${result} (${medians})`);
    return lines;
  } catch (error) {
    console.error(error);
    return [{ measure: name, medians: '', result: 'did not run', target: '', isMet: false }];
  } finally {
    cleanUp();
  }
}

const { names, settings } = readArguments();
process.on('exit', cleanUp);
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));

const machine = [
  `${type()} ${process.arch}`,
  `${availableParallelism()} cores of ${cpus()[0].model}`,
  `${Math.round(totalmem() / 2 ** 30)} GiB`,
  `Node ${process.versions.node}`,
  `load ${loadavg()[0].toFixed(1)} at the start`,
];
const lines = [];
for (const name of names) lines.push(...(await runRow(name, settings)));
console.log(`\n${machine.join(', ')}.\n\n${markdownTable(lines)}`);
process.exitCode = lines.every(({ isMet }) => isMet !== false) ? 0 : 1;
