/**
 * Packages whose greeting and lists follow from their options, their variables and the client's capabilities alone:
 * not from the project, its files or the client's roots. Each has the version of which that was checked, by tracing the
 * files that it opens. tests/relay/lazy/fixed-lists.slow.js repeats the check.
 */
export const FIXED_LISTS: ReadonlyMap<string, string> = new Map([
  ['@modelcontextprotocol/server-filesystem', '2026.8.31'],
  ['@modelcontextprotocol/server-memory', '2026.8.31'],
  ['@modelcontextprotocol/server-sequential-thinking', '2026.8.31'],
  ['@modelcontextprotocol/server-everything', '2026.8.31'],
  ['@playwright/mcp', '0.0.83'],
  ['@eslint/mcp', '0.3.13'],
]);
