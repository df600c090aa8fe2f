const ON_GITHUB = /^(?:(?:(?:git\+)?(?:https?|ssh|git):\/\/)?(?:git@|www\.)?github\.com[/:]|github:)/i;

const REPOSITORY = /^([a-z\d][\w-]{0,99})\/([\w.-]{1,100}?)(?:\.git)?(?:\/(?:tree\/([^/]+)\/?(.*)|.*))?$/i;

export interface Repository {
  /** `owner/name`. */
  name: string;
  /** The branch and the folder, where the URL leads into the repository. */
  ref?: string;
  folder: string;
}

export function githubRepository(text: string): Repository | undefined {
  if (!ON_GITHUB.test(text)) return undefined;
  const [, owner, name = '.', ref, folder = ''] =
    REPOSITORY.exec(text.replace(ON_GITHUB, '').replace(/[?#].*/, '')) ?? [];
  // Dots would lead to another part of the API, token and all.
  if ([name, ...folder.split(/[\\/]/)].some((part) => /^(?:\.|%2e)+$/i.test(part))) return undefined;
  return { name: `${owner}/${name}`, ref, folder };
}
