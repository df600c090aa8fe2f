/** A default is text or one stored secret. */
export const REFERENCE = /\$\{(env|secret):([^}]+?)(?::-(\$\{secret:[^}]+\}|[^}]*))?\}/g;

/** Finds one that is a variable's default too. */
export const SECRET_REFERENCE = /\$\{secret:([^}]+?)(?::-[^}]*)?\}/g;
