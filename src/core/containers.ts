const named = (programs: string): RegExp => new RegExp(`(?:^|[\\\\/])(?:${programs})(?:\\.(?:exe|cmd|bat))?$`, 'i');

const ENGINES = 'docker|podman|nerdctl';
const ENGINE = named(ENGINES);
const ELSEWHERE = named(`${ENGINES}|ssh|wsl|kubectl|flatpak|bwrap`);

/** Whether a command, bare or as a path, takes docker's arguments. */
export const isContainerEngine = (command: string): boolean => ENGINE.test(command);

/** Whether what a command starts has paths and pids of its own, in a container or on another system. */
export const startsElsewhere = (command: string): boolean => ELSEWHERE.test(command);
