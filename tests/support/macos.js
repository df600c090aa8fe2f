/**
 * A line of macOS's `ps` with our columns. It is composed, with the widths and format strings of Apple's adv_cmds-237
 * (ps/keyword.c and ps/print.c) and the C locale's date in Libc-1725. The name is cut and padded by bytes.
 */
export function psLine({ name = 'node', pid, parent = 1, group = pid, state = 'S', ...rest }) {
  const { time = '0:01.50', rss = 1024, cpu = '0.0', started = 'Thu Dec  3 09:05:01 2026', args = name } = rest;
  const right = (value, width) => String(value).padStart(width);
  return [
    Buffer.from(name.padEnd(16)).subarray(0, 16).toString(),
    ...[pid, parent, group].map((id) => right(id, 5)),
    state.padEnd(4),
    right(time, 9),
    right(rss, 6),
    right(cpu, 5),
    started.padEnd(28),
    args,
  ].join(' ');
}
