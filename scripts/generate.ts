import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configJsonSchema } from '../src/config/schema.ts';
import { installRoot } from '../src/system/bundles.ts';
import { readConfigText } from '../src/system/text-file.ts';
import { renderCausesPage } from './docs/causes.ts';
import { renderClientsPage } from './docs/clients.ts';
import { renderCommandsPage } from './docs/commands.ts';
import { renderConfigurationPage } from './docs/configuration.ts';
import { renderToolsPage } from './docs/tools.ts';

const FILES = {
  'docs/reference/causes.md': renderCausesPage,
  'docs/reference/clients.md': renderClientsPage,
  'docs/reference/commands.md': renderCommandsPage,
  'docs/reference/configuration.md': renderConfigurationPage,
  'docs/reference/tools.md': renderToolsPage,
  'mcp-manager.config.schema.json': configJsonSchema,
};

for (const [name, render] of Object.entries(FILES)) {
  const file = join(installRoot(), name);
  const present = readConfigText(file) ?? '';
  const text = await render(present);
  if (present === text) continue;
  if (process.argv.includes('--check')) {
    console.error(`${name} is out of date. Run: npm run generate`);
    process.exitCode = 1;
  } else writeFileSync(file, text);
}
