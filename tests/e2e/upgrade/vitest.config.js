import { defineConfig } from 'vitest/config';
import { shared } from '../../../vitest.config.js';

export default defineConfig({
  test: {
    ...shared,
    include: ['tests/e2e/upgrade/*.upgrade.js'],
    globalSetup: ['tests/support/build.js', 'tests/e2e/upgrade/build-release.js'],
    testTimeout: 180_000,
  },
});
