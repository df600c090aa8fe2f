import { defineConfig } from 'vitest/config';

/** What a test, or with `@module-tag` a whole file, takes for granted. Elsewhere it is reported as skipped. */
const tags = [
  { name: 'posix', description: 'sh, signals, file modes or POSIX paths', skip: process.platform === 'win32' },
  { name: 'linux', description: "/proc, Linux's tools or its paths of clients", skip: process.platform !== 'linux' },
];

export const shared = {
  tags,
  // Most tests start real processes, which a busy machine slows a great deal.
  testTimeout: 60_000,
  hookTimeout: 60_000,
  maxWorkers: 3,
  slowTestThreshold: 20_000,
  expect: { poll: { timeout: 20_000, interval: 50 } },
};

const project = (name, files) => ({ test: { ...shared, name, include: [files] } });

export default defineConfig({
  test: {
    ...shared,
    globalSetup: 'tests/support/build.js',
    projects: [project('quick', 'tests/**/*.test.js'), project('slow', 'tests/**/*.slow.js')],
  },
});
