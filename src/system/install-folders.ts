// Where installers and version managers put programs. `*` stands for part of one name, most often a version.

/** Where version managers keep Node, under the user's home. */
export const MANAGED_NODES = [
  '.nvm/versions/node/*/bin',
  '.local/share/fnm/node-versions/*/installation/bin',
  'Library/Application Support/fnm/node-versions/*/installation/bin',
  '.volta/tools/image/node/*/bin',
  '.asdf/installs/nodejs/*/bin',
  '.local/share/mise/installs/node/*/bin',
  '.nodenv/versions/*/bin',
];

export const SYSTEM_FOLDERS = ['/opt/homebrew/bin', '/usr/local/bin', '/usr/bin'];

const CONDAS = ['miniconda3', 'anaconda3', 'miniforge3', 'mambaforge', 'micromamba', '.conda', 'opt/anaconda3'];
const under = (folder: string, paths: readonly string[]): string[] => paths.map((path) => `${folder}/${path}`);

/** Those that outlast an upgrade come first. `~` is the user's home, and `%NAME%` a variable of Windows. */
export const INSTALL_FOLDERS = {
  posix: [
    ...under('~', ['.local/bin', 'bin', '.cargo/bin', '.bun/bin', '.deno/bin', '.volta/bin', 'go/bin', '.pixi/bin']),
    ...under('~', ['.npm-global/bin', '.yarn/bin', '.local/share/pnpm', 'Library/pnpm', '.dotnet', '.dotnet/tools']),
    ...under('~', ['.docker/bin', '.orbstack/bin', '.rd/bin', '.nix-profile/bin', 'n/bin', 'Library/Python/*/bin']),
    ...under('~', ['.local/share/fnm/aliases/default/bin', '.sdkman/candidates/*/current/bin']),
    ...under('~', [...MANAGED_NODES, '.config/nvm/versions/node/*/bin', '.fnm/node-versions/*/installation/bin']),
    ...under('~', ['.pyenv/versions/*/bin', '.rbenv/versions/*/bin', '.local/share/uv/python/*/bin']),
    ...under('~', ['.asdf/installs/*/*/bin', '.local/share/mise/installs/*/*/bin']),
    ...CONDAS.map((conda) => `~/${conda}/bin`),
    ...SYSTEM_FOLDERS,
    ...['/home/linuxbrew/.linuxbrew/bin', '/opt/local/bin', '/snap/bin', '/usr/local/go/bin', '/opt/conda/bin', '/bin'],
    ...['/opt/homebrew/opt/*@*/bin', '/usr/local/opt/*@*/bin', '/Applications/Docker.app/Contents/Resources/bin'],
    '/Library/Frameworks/Python.framework/Versions/*/bin',
  ],
  win32: [
    ...under('~', ['.local/bin', '.cargo/bin', '.bun/bin', '.deno/bin', 'go/bin', '.dotnet/tools', 'scoop/shims']),
    ...under('%ProgramFiles%', ['nodejs', 'Volta', 'dotnet', 'Docker/Docker/resources/bin', 'Git/cmd', 'Python3*']),
    ...under('%APPDATA%', ['npm', 'nvm/v*', 'fnm/node-versions/*/installation', 'Python/*/Scripts', 'uv/python/*']),
    ...under('%LOCALAPPDATA%', ['Microsoft/WinGet/Links', 'pnpm', 'Volta/bin', 'nvm/v*', 'mise/installs/*/*']),
    ...under('%LOCALAPPDATA%', ['Programs/Python/*', 'Programs/Python/*/Scripts']),
    '~/.pyenv/pyenv-win/versions/*',
    ...CONDAS.flatMap((conda) => [`~/${conda}`, `~/${conda}/Scripts`]),
  ],
};

/** Python environments that tools keep under the user's home. */
export const MANAGED_ENVIRONMENTS = [
  ...['.local/share/uv/tools/*', '.local/share/pipx/venvs/*', '.local/pipx/venvs/*', 'AppData/Roaming/uv/tools/*'],
  ...['.virtualenvs/*', '.local/share/virtualenvs/*', '.venv', 'venv'],
  ...under('.cache', ['pypoetry/virtualenvs/*']),
  ...under('Library/Caches', ['pypoetry/virtualenvs/*']),
  ...CONDAS.map((conda) => `${conda}/envs/*`),
];
