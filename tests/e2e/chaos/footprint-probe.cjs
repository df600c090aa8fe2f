// Preloaded into the product's processes. On SIGUSR2 it collects garbage and reports what is left on descriptor 3.
const { readdirSync, readlinkSync, writeSync } = require('node:fs');
const { getHeapCodeStatistics, getHeapStatistics } = require('node:v8');

function openFiles() {
  return readdirSync('/proc/self/fd').flatMap((descriptor) => {
    try {
      return readlinkSync(`/proc/self/fd/${descriptor}`);
    } catch {
      // The listing's own.
      return [];
    }
  });
}

process.on('SIGUSR2', () => {
  globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  // Code is compiled and optimised as the faults come, at times that differ from run to run.
  const { code_and_metadata_size: machineCode, bytecode_and_metadata_size: bytecode } = getHeapCodeStatistics();
  const live = heapUsed + external - machineCode - bytecode;
  // The heap's reserve doubles under load, whatever is live in it.
  const resident = rss - getHeapStatistics().total_physical_size;
  const paths = openFiles();
  const logFiles = paths.filter((path) => path.includes('events.db')).length;
  const statFiles = paths.filter((path) => path.startsWith('/proc/')).length;
  const files = paths.length - logFiles - statFiles;
  writeSync(3, JSON.stringify({ live, resident, files, logFiles, statFiles }));
});
