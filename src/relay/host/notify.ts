import { oneLine, truncate } from '../../core/text.ts';
import type { Recorder, ServerEvent } from '../../store/events.ts';

const MAX_TEXT_LENGTH = 240;

/** A recorder that also tells the desktop when the server has failed and when it has recovered, but not of each retry. */
export function notifying(
  recorder: Recorder,
  name: string,
  isOn: () => boolean,
  show: (text: string) => void,
): Recorder {
  let failed = false;
  const newsIn = ({ type, message }: ServerEvent): string | undefined => {
    if (type !== (failed ? 'connect' : 'failed')) return undefined;
    failed = !failed;
    return failed ? `"${name}" has failed. ${message ?? ''}` : `"${name}" is working again.`;
  };
  return {
    call: (call) => recorder.call(call),
    stderr: (chunk) => recorder.stderr(chunk),
    event(event) {
      recorder.event(event);
      const news = newsIn(event);
      if (news && isOn()) show(truncate(oneLine(news), MAX_TEXT_LENGTH));
    },
  };
}
