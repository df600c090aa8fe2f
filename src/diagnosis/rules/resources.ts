import type { Diagnosis } from '../../core/diagnosis.ts';
import { phrases } from '../phrases.ts';
import type { DiagnosisRule } from '../rule.ts';
import { RESTART } from '../verdict.ts';

export const MEMORY_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'out-of-memory',
    example: 'FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory',
    match:
      /JavaScript heap out of memory|Reached heap limit|ERR_WORKER_OUT_OF_MEMORY|Fatal (?:JavaScript|process) (?:out of memory|OOM)/i,
    summary: "The server's JavaScript heap ran out of memory.",
    fix: `${RESTART} If it recurs, raise the limit with NODE_OPTIONS=--max-old-space-size=4096, or report the leak.`,
    transient: true,
    evenIfAlive: true,
  },
  {
    cause: 'out-of-memory',
    example: 'Ran out of stack memory',
    match: [
      phrases('i')`
        (?<![\w+])(?:\w{0,20}MemoryError\b(?<!OnOutOfMemoryError)|OutOfMemory)  |  \b(?:WinError|os error) 1455\b
        out of (?:\w+ )?memory  |  Too many heap sections  |  Too small maximum heap
        Could not reserve enough space  |  Cannot allocate memory  |  \bENOMEM\b
        memory allocation of \d+ bytes failed  |  std::bad_alloc  |  allocation failed
        (?:could not|unable to) allocate memory  |  paging file is too small  |  Allowed memory size of
        failed to allocate memory  |  insufficient memory  |  (?:exceeded|reached) (?:its |the )?memory limit
        memory limit exceeded`,
      /OOMKilled(?!"?[:=] ?false)|\boom[-_ ]kill/i,
    ],
    summary: 'The server ran out of memory.',
    fix: `${RESTART} If it recurs, raise its memory limit, ask it for less at a time, or report the leak.`,
    transient: true,
    evenIfAlive: true,
  },
];

export const DOCKER_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'permission-denied',
    example: 'docker: permission denied while trying to connect to the Docker daemon socket',
    match: /permission denied while trying to connect to the docker|(?:docker|podman)\.sock.{0,100}permission denied/i,
    summary: 'This user may not use the Docker socket<< {socket}>>.',
    fix: 'Add the user to the docker group and sign in again, or use rootless Docker.',
  },
  {
    cause: 'docker-unavailable',
    example: 'Cannot connect to the Docker daemon at unix:///var/run/docker.sock.',
    match: [
      /(?:cannot|failed to|unable to) connect to (?:the )?(?:Docker|Podman)(?! Hub)|Is the docker daemon running|error during connect:/i,
      phrases('i')`
        Docker(?: Desktop| daemon| engine)? (?:is )?(?:not running|manually paused|unable to start|is starting)
        Error while fetching server API version  |  could not be found in this WSL`,
      /(?:ENOENT|ECONNREFUSED|dial unix) \S{0,200}(?:docker|podman)(?:\.raw)?\.sock|pipe(?:[\\/]|%2F)(?:docker_engine|dockerDesktop\w+)/,
    ],
    summary: 'The container engine is not running<<: nothing answers at {socket}>>.',
    fix: 'Start Docker (Docker Desktop, "systemctl start docker" or "podman machine start").',
  },
];

/** The port that a diagnosis by these rules is about. Relays and the event log keep it nowhere but in the summary. */
export const portIn = ({ summary }: Diagnosis): string | undefined => /\bport (\d+)/.exec(summary)?.[1];

const LOCK_HELD = {
  cause: 'resource-in-use',
  summary: 'Another process holds a lock that the server needs<< ({path})>>.',
  fix: 'Stop the other copy of this server, or give each copy its own data folder or profile.',
} as const;

/** Something that only one process can hold is held by another. */
export const HOLDER_RULES: readonly DiagnosisRule[] = [
  {
    ...LOCK_HELD,
    example: 'Traceback (most recent call last):\n  File "a.py", line 2\n    flock(file, LOCK_NB)\nBlockingIOError',
    match: [/BlockingIOError/],
    when: (_log, whole) => /\b(?:flock|lockf)\(/.test(whole),
  },
  {
    cause: 'resource-in-use',
    example: 'Error: listen EADDRINUSE: address already in use :::3000',
    match: [
      phrases('i')`
        \bEADDRINUSE\b  |  address (?:already |is already )?in use  |  AddrInUse
        Only one usage of each socket address  |  port is already allocated  |  ports are not available
        (?:WinError|Errno|os error) 10048  |  conflicts with an existing registration`,
      /\bport\b.{0,30}\b(?:in use|already (?:taken|bound|(?:being )?used)|is (?:busy|taken|occupied|not available|unavailable))/i,
    ],
    summary: 'Another process already listens on the port<< {port}>> that the server wants.',
    fix: 'Stop that process<< ("lsof -i :{port}" names it)>>, which is often a second copy of this server, or give the server another port.',
  },
  {
    cause: 'resource-in-use',
    example: 'fatal: unable to bind port 7001',
    match: /(?:failed|unable) to bind\b(?!.{0,200}(?:denied|EACCES|assign|EADDRNOTAVAIL|propert))/i,
    summary: 'The server could not take its port<< {port}>>, most likely because another process has it.',
    fix: 'Stop that process, which is often a second copy of this server, or give the server another port.',
    transient: true,
    weak: true,
  },
  {
    cause: 'resource-in-use',
    example: 'docker: Conflict. The container name "/notes" is already in use',
    match: /container name "\/?(?<name>[^"\n]{1,200})" is already in use/,
    summary: 'A container named {name} already exists.',
    fix: 'Remove it with "docker rm -f {name}", and drop --name so that several clients can each run one.',
  },
  {
    ...LOCK_HELD,
    example: 'sqlite3.OperationalError: database is locked',
    match: [
      phrases('i')`
        database (?:table |file )?is locked  |  SQLITE_BUSY  |  \bEBUSY\b  |  \bELOCKED\b  |  Text file busy
        being used by another process  |  Conflicting lock  |  OverlappingFileLock`,
      phrases('i')`
        (?:could not|cannot|can't|failed to|unable to|timeout|timed out)\b.{0,40}\b(?:acquire|obtain|get|set|take|waiting for)\b.{0,40}\block
        \block\b.{0,300}\b(?:held|could not be acquired|temporarily unavailable|already exists)`,
      /(?:error locking|(?:failed to|could not|cannot|unable to) lock)\b(?!.{0,300}(?:denied|no such))|\bflock\b.{0,100}unavailable/i,
      /\bWinError 3[23]\b|\w\\\w[\s\S]{0,400}\(os error 3[23]\)/,
      phrases('i')`
        already in use  |  SingletonLock  |  ProcessSingleton
        \b(?:is|instance|server) (?:already running|running already)
        another (?:\w+ ){0,2}(?:instance|process|copy)\b.{0,60}\b(?:running|using|holds|active)  |  \blocked by
        already accessed by another`,
    ],
  },
];
