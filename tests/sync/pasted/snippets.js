import { readFileSync } from 'node:fs';

export const SNIPPETS = readFileSync(new URL('snippets.txt', import.meta.url), 'utf8').split(/^----\r?\n/m);
