import { tools } from '../index.ts';
import { declarationOf } from './dispatch.ts';

/** The answer to `tools/list`. The build replaces this file with its value, so that listing loads no tool. */
export const declarations = tools.map(declarationOf);
