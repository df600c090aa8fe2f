import ajean from './clients/ajean.json' with { type: 'json' };
import amp from './clients/amp.json' with { type: 'json' };
import antigravity from './clients/antigravity.json' with { type: 'json' };
import claudeCode from './clients/claude-code.json' with { type: 'json' };
import claudeDesktop from './clients/claude-desktop.json' with { type: 'json' };
import cline from './clients/cline.json' with { type: 'json' };
import codex from './clients/codex.json' with { type: 'json' };
import continueDev from './clients/continue.json' with { type: 'json' };
import copilot from './clients/copilot.json' with { type: 'json' };
import cursor from './clients/cursor.json' with { type: 'json' };
import deepseekHarness from './clients/deepseek-harness.json' with { type: 'json' };
import gemini from './clients/gemini.json' with { type: 'json' };
import goose from './clients/goose.json' with { type: 'json' };
import junie from './clients/junie.json' with { type: 'json' };
import kilo from './clients/kilo.json' with { type: 'json' };
import kiro from './clients/kiro.json' with { type: 'json' };
import lmstudio from './clients/lmstudio.json' with { type: 'json' };
import opencode from './clients/opencode.json' with { type: 'json' };
import qwen from './clients/qwen.json' with { type: 'json' };
import roo from './clients/roo.json' with { type: 'json' };
import trae from './clients/trae.json' with { type: 'json' };
import unsloth from './clients/unsloth.json' with { type: 'json' };
import vscode from './clients/vscode.json' with { type: 'json' };
import windsurf from './clients/windsurf.json' with { type: 'json' };
import zed from './clients/zed.json' with { type: 'json' };
import { type ClientDescriptor, descriptorSchema } from './descriptor.ts';

const DESCRIPTORS = [
  claudeCode,
  claudeDesktop,
  cursor,
  vscode,
  windsurf,
  codex,
  zed,
  gemini,
  qwen,
  opencode,
  cline,
  roo,
  kilo,
  trae,
  antigravity,
  deepseekHarness,
  ajean,
  unsloth,
  copilot,
  goose,
  kiro,
  lmstudio,
  continueDev,
  junie,
  amp,
];

let validated: readonly ClientDescriptor[] | undefined;

/** The clients that ship with mcp-manager. The build puts the result in this file's place. */
export function builtinClients(): readonly ClientDescriptor[] {
  validated ??= DESCRIPTORS.map((descriptor) => descriptorSchema.parse(descriptor));
  return validated;
}
