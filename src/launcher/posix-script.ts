import { commandLine } from '../core/text.ts';
import { ONE_ARENA } from '../system/allocator.ts';
import { MANAGED_NODES, SYSTEM_FOLDERS } from '../system/install-folders.ts';
import { CANNOT_RUN, NOTICE, RUNS_UNSUPERVISED } from './messages.ts';

/** What a launcher has written into it. */
interface LauncherFacts {
  /** For the `#!` line. */
  shell: string;
  node: string;
  /** That Node's major version, for which SQLite's addon was installed. */
  nodeMajor: number;
  /** The runtime copy's main script. */
  main: string;
  /** The PATH of the shell that installed it. */
  path: string;
  /** Passed on, since an entry may set HOME for its server. */
  stateDir: string;
  userHome: string;
}

/** Succeeds in a Node that is new enough and, given two arguments, whose major version lies between them. */
const IS_NEW_ENOUGH =
  '[m,n]=process.versions.node.split(`.`).map(Number);[,a,b]=process.argv;process.exit(m*1000+n<20019||m<a||m>b?1:0)';

// Values live in positional parameters and in names of our own, since assigning to a name that the client exported
// would change the server's environment.
export function posixScript({ shell, node, nodeMajor, main, path, stateDir, userHome }: LauncherFacts): string {
  const managed = MANAGED_NODES.map((folder) => `${commandLine([userHome])}/${folder.replaceAll(' ', '\\ ')}`);
  return `#!${shell}
# ${NOTICE}
mcp_manager_node=${commandLine([node])}
mcp_manager_main=${commandLine([main])}
mcp_manager_path=${commandLine([path])}

mcp_manager_find_node() {
  IFS=:
  set -f
  set -- $PATH $mcp_manager_path
  set +f
  # SQLite's addon fits the major version that it was installed for, and may fit a later one.
  for majors in ${nodeMajor}:${nodeMajor} ${nodeMajor}:Infinity 0:Infinity; do
    for folder in "$@" ${[...SYSTEM_FOLDERS, ...managed].join(' \\\n      ')}; do
      # A relative folder would let a project choose the program.
      case $folder in /*) ;; *) continue ;; esac
      if [ -x "$folder/node" ] && NODE_OPTIONS= "$folder/node" -e '${IS_NEW_ENOUGH}' $majors </dev/null >/dev/null 2>&1; then
        printf '%s' "$folder/node"
        return
      fi
    done
  done
}

if [ -f "$mcp_manager_main" ]; then
  [ -x "$mcp_manager_node" ] || mcp_manager_node=$(mcp_manager_find_node)
  if [ -n "$mcp_manager_node" ]; then
    [ "$1" != run ] || export MCP_MANAGER_FALLBACK_PATH="$mcp_manager_path"
    [ "$1" != run ] || export ${ONE_ARENA.name}="\${${ONE_ARENA.name}-${ONE_ARENA.value}}"
    # Beside a server's command, NODE_OPTIONS is meant for that server. The relay hands it back.
    case "\${NODE_OPTIONS+set} $* " in 'set run '*' -- '*)
      export MCP_MANAGER_NODE_OPTIONS="$NODE_OPTIONS"
      unset NODE_OPTIONS
    esac
    exec "$mcp_manager_node" "$mcp_manager_main" --home ${commandLine([stateDir])} "$@"
  fi
fi

# The server's own command follows "--", and works without us.
[ "$1" = run ] || set --
while [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done
if [ $# -lt 2 ]; then
  echo '${CANNOT_RUN}' >&2
  exit 127
fi
shift
echo '${RUNS_UNSUPERVISED}' >&2
command -v -- "$1" >/dev/null 2>&1 || export PATH="\${PATH:+$PATH:}$mcp_manager_path"
exec "$@"
`;
}
