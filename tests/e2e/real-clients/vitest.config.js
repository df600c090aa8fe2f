import { defineConfig } from 'vitest/config';
import { shared } from '../../../vitest.config.js';

export default defineConfig({
  test: {
    ...shared,
    globalSetup: 'tests/support/build.js',
    include: ['tests/e2e/{real-clients,repair}/*.real.js', 'tests/versions/*.real.js'],
    testTimeout: 240_000,
    hookTimeout: 240_000,
    maxWorkers: 2,
    slowTestThreshold: 120_000,
  },
});
