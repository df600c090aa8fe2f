import { descriptorSchema } from '../../../plugins/descriptor.ts';

/** The `mcpServers` JSON that servers' READMEs show and most clients accept. It belongs to no client. */
export const GENERIC_CLIENT = descriptorSchema.parse({
  id: 'json',
  name: 'mcpServers JSON',
  entry: {
    stdio: { cwd: 'cwd', envFile: 'envFile' },
    http: { set: { type: 'http' } },
    sse: { set: { type: 'sse' } },
    otherUrls: { serverUrl: 'guess', httpUrl: 'http' },
    off: { field: 'disabled', value: true },
  },
  transports: ['stdio', 'http', 'sse'],
  variables: { forms: ['${VAR}', '${VAR:-default}', '${workspaceFolder}'] },
});
