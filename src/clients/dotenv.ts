import { parse } from 'dotenv';

/**
 * The variables of a `.env` file. Node's own `parseEnv` loses the one after an indented comment or a line of spaces.
 * `fast` selects dotenv's linear scanner; its default is quadratic in blank lines.
 */
export function parseDotenv(text: string): Record<string, string> {
  return parse(text, { fast: true });
}
