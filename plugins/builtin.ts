import { type ClientDescriptor, descriptorSchema } from './descriptor.ts';

/** In the order in which they are shown. */
const IDS = [
  'claude-code',
  'claude-desktop',
  'cursor',
  'vscode',
  'windsurf',
  'codex',
  'zed',
  'gemini',
  'qwen',
  'opencode',
  'cline',
  'roo',
  'kilo',
  'trae',
  'antigravity',
  'deepseek-harness',
  'ajean',
  'unsloth',
  'copilot',
  'goose',
  'kiro',
  'lmstudio',
  'continue',
  'junie',
  'amp',
];

const files = await Promise.all(IDS.map((id) => import(`./clients/${id}.json`, { with: { type: 'json' } })));
const clients = files.map((file) => descriptorSchema.parse(file.default));

/** The clients that ship with mcp-manager. The build puts the result in this file's place. */
export const builtinClients = (): readonly ClientDescriptor[] => clients;
