export { managerParts } from './manager-parts.ts';
export { runCli } from './program.ts';
