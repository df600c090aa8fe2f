import { join } from 'node:path';

/** Holds a folder for each port, with a file for each unlocked browser and each unused link. */
export const accessFolder = (stateDir: string, port: number | '' = ''): string => join(stateDir, 'unlocked', `${port}`);
