import type { ClientTerms, Diagnosis } from '../core/diagnosis.ts';

// Steps that differ from client to client. Each is worded so that it holds for any, until `forClient` knows which.

export const CHOOSE_FOLDER =
  'To choose the folder, run it through sh -c (cmd /c on Windows) as "cd FOLDER && COMMAND".';
export const RAISE_LIMIT = "Raise the client's start-up timeout, if it has a setting for that.";
export const PLACEHOLDER_FORM =
  'A placeholder works only in a form that the client expands, and with its variable set.';
export const SPLIT_COMMAND = 'Keep only the program in "command", and put each other word in "args".';

/** An entry of our own inventory says what to start, whichever client waits for it. */
export function inInventory(client: ClientTerms | undefined): ClientTerms {
  const { name = 'the client', startupField, startupVariable } = client ?? {};
  return { name, startupField, startupVariable, cwd: 'cwd', placeholder: '${env:VAR}' };
}

function limitStep({ name, startupField, startupVariable }: ClientTerms): string {
  if (startupField) return `Raise "${startupField}" in its entry.`;
  if (startupVariable) return `Raise ${startupVariable}, in milliseconds, where ${name} starts.`;
  return `We know of no setting that makes ${name} wait longer.`;
}

function placeholderStep({ name, placeholder, placeholderFields }: ClientTerms): string {
  if (!placeholder) return `${name} does not fill in variables.`;
  const where = placeholderFields ? ` (only in ${placeholderFields.join(', ')})` : '';
  return `Or write it as ${placeholder}${where}, and define it where ${name} starts.`;
}

/** The diagnosis with a fix in this client's own terms. It goes by the text, as that is all that logs keep of a fix. */
export function forClient(diagnosis: Diagnosis, client: ClientTerms | undefined): Diagnosis {
  if (!client) return diagnosis;
  const { command = 'command', args = 'args', env = 'env', cwd } = client;
  const changes: [general: string, own: string][] = [
    [CHOOSE_FOLDER, cwd ? `To choose the folder, set "${cwd}" in its entry.` : CHOOSE_FOLDER],
    [RAISE_LIMIT, limitStep(client)],
    [PLACEHOLDER_FORM, placeholderStep(client)],
    [SPLIT_COMMAND, args === null ? 'Make each word an item of its own in "command".' : SPLIT_COMMAND],
    ['"args"', args === null ? 'the list "command"' : `"${args}"`],
    ['"command"', `"${command}"`],
    ['"env"', `"${env}"`],
  ];
  const fix = changes.reduce((text, [general, own]) => text.replaceAll(general, () => own), diagnosis.fix);
  return { ...diagnosis, fix };
}
