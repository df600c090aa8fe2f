import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { isAbout } from '../../../src/core/servers.ts';
import type { Checkup } from '../../../src/operations/checkup/diagnose.ts';
import { isTroubled, type ServerGroup } from '../../../src/views/server-groups.ts';
import { openDialog } from '../base/dialogs.tsx';
import { act, insist } from '../data/requests.ts';
import { LIVE_MS, useRead } from '../data/use-read.ts';
import { counted, moment } from '../format.ts';
import { Finding } from '../parts/diagnosis.tsx';
import { openRepair } from '../repair/dialog.tsx';
import { SetupRepairs } from '../repair/offers.tsx';
import { BAD, GOOD, INFO, WARN } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { FileProblems, Note, Notes } from '../ui/layout.tsx';

interface FindingsProps {
  checkup: Checkup;
  /** As the table had them when the check began. */
  groups: readonly ServerGroup[];
  close(): void;
}

function Findings({ checkup, groups, close }: FindingsProps): VNode {
  const { data: status } = useRead('status', {}, LIVE_MS);
  const [time] = useState(Date.now());
  const [mended, setMended] = useState<string[]>([]);
  const unwell = checkup.servers.filter(({ condition }) => condition !== 'working');
  const working = groups.filter(
    ({ name, rows }) => !unwell.some((it) => it.name === name && rows.some((row) => isAbout(it, row))),
  );
  const isWell = checkup.ok && unwell.length === 0 && checkup.repairs.length === 0 && !status?.servers.some(isTroubled);
  // A server may answer although its client's file needs a repair.
  const findings = checkup.servers.filter((it) => unwell.includes(it) || it.repair);
  const repairs = checkup.repairs.filter(({ summary }) => !mended.includes(summary));
  const repairAll = (): void => {
    close();
    void openRepair('Repair all', {});
  };
  return (
    <>
      <Note look={isWell ? GOOD : checkup.ok ? INFO : WARN}>
        At {moment(time)}, {working.length} of {counted(groups.length, 'server')} answered without a fault.
      </Note>
      <FileProblems problems={mended.length > 0 && status ? status.problems : checkup.problems} />
      <Notes
        look={BAD}
        texts={checkup.services.flatMap(({ label, failure }) => (failure ? `${label}: ${failure}` : []))}
      />
      <Notes look={INFO} texts={checkup.reconnects} />
      <SetupRepairs repairs={repairs} onRepaired={(summary) => setMended([...mended, summary])} />
      {findings.map((diagnosis, index) => (
        <Finding key={index} first={diagnosis} status={status} />
      ))}
      <div class="dialog-foot">
        <Button onClick={close}>Done</Button>
        {repairs.length + findings.filter(({ repair }) => repair).length > 1 && (
          <Button kind="primary" icon="wrench" onClick={repairAll}>
            Repair all
          </Button>
        )}
      </div>
    </>
  );
}

export async function checkAll(groups: readonly ServerGroup[]): Promise<void> {
  await insist({
    title: 'Check every server',
    text: 'This starts each enabled server that is not running, lists its tools and stops it again. It can take a while.',
    yes: 'Check them',
  });
  const checkup = await act('doctor', {});
  void openDialog('Checkup', (close) => <Findings checkup={checkup} groups={groups} close={close} />);
}
