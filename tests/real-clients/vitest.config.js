import { defineConfig } from 'vitest/config';
import quick from '../../vitest.config.js';

export default defineConfig({
  test: {
    ...quick.test,
    include: ['tests/real-clients/*.real.js'],
    testTimeout: 240_000,
    hookTimeout: 240_000,
    maxWorkers: 2,
    slowTestThreshold: 120_000,
  },
});
