/** How clients name themselves in `clientInfo`, for a relay or a manager that was not told with `--client`. */
const SELF_NAMES: readonly (readonly [RegExp, string])[] = [
  [/^claude-code\b/i, 'claude-code'],
  [/^claude-ai$/i, 'claude-desktop'],
  [/^codex\b/i, 'codex'],
  [/^gemini-cli\b/i, 'gemini'],
  [/^qwen-(?:cli|code)\b/i, 'qwen'],
  [/^opencode\b/i, 'opencode'],
  [/^cursor\b/i, 'cursor'],
  [/^visual studio code\b/i, 'vscode'],
  [/^windsurf\b/i, 'windsurf'],
  [/^zed$/i, 'zed'],
  [/^cline\b/i, 'cline'],
  [/^roo.?code\b/i, 'roo'],
  [/^kilo\b/i, 'kilo'],
  [/^goose\b/i, 'goose'],
  [/^continue\b/i, 'continue'],
  [/^(?:github.)?copilot\b/i, 'copilot'],
  [/^lm.?studio\b/i, 'lmstudio'],
  [/^antigravity\b/i, 'antigravity'],
  [/^kiro\b/i, 'kiro'],
  [/^trae\b/i, 'trae'],
  [/^junie\b/i, 'junie'],
  [/^amp\b/i, 'amp'],
];

/** The client of the copies that the manager starts for itself. */
export const OWN_CLIENT = 'mcp-manager';

export function clientIdOf(selfName: string | undefined): string | undefined {
  return SELF_NAMES.find(([pattern]) => pattern.test(selfName ?? ''))?.[1];
}
