/** On Windows and under WSL the address goes into a PowerShell string, which would run what follows `$` or a backtick. */
export function inertAddress({ href }: URL): string {
  return href.replaceAll('$', '%24').replaceAll('`', '%60');
}

/** Opens an address in the user's browser, or in `program`. Callers print it too, so a machine without one loses nothing. */
export async function openInBrowser(address: URL, program?: string): Promise<void> {
  const { default: open } = await import('open');
  const browser = await open(inertAddress(address), program ? { app: { name: program } } : {}).catch(() => undefined);
  browser?.on('error', () => {});
}
