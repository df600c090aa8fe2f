// What every launcher says.

export const NOTICE =
  'Written by mcp-manager (launcher format 1). Client entries start it; `mcp-manager uninstall` removes it.';

const NO_RUNTIME = 'mcp-manager: its runtime or Node.js 20.19+ is missing';
export const CANNOT_RUN = `${NO_RUNTIME}. Install both, then run: mcp-manager adopt --write`;
export const RUNS_UNSUPERVISED = `${NO_RUNTIME}, so this server runs unsupervised.`;
