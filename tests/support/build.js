import { delimiter } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

/** Tests run the built product, so every run starts from a fresh build. */
export default async function build() {
  await execa('tsx', ['scripts/build.ts'], { preferLocal: true, stdio: 'inherit' });
  // Advice names the command as it is installed, and tests expect a global install.
  process.env.PATH += delimiter + fileURLToPath(new URL('bin', import.meta.url));
}
