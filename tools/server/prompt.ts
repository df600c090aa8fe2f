/** A prompt that clients show as a slash command. */
export interface Prompt {
  name: string;
  description: string;
  arguments: { name: string; description: string; required: boolean }[];
  text(values: Readonly<Record<string, string | undefined>>): string;
}
