// The host of a shared server. The relay that needs it starts it with the address that it is to listen on.

import { once } from 'node:events';
import { createServer } from 'node:net';
import { type RelayAddress, register, unregister } from '../../control/address.ts';
import { systemClock } from '../../core/clock.ts';
import { readDirectly, writeDirectly } from '../../system/direct-io.ts';
import { signalled } from '../../system/signals.ts';
import { locationOf } from '../host/location.ts';
import type { Sampler } from '../host/sampler.ts';
import { FATAL_CHECKS, storedMethods } from '../host/stored-methods.ts';
import { commandOrUrl } from '../lazy/cache-key.ts';
import { Host } from './host.ts';
import { samplerFor } from './samples.ts';
import { connectShared } from './start.ts';

async function main(address: RelayAddress): Promise<void> {
  let sampler: (() => Sampler | undefined) | undefined;
  const host: Host = new Host({
    clock: systemClock,
    serverFor(terms) {
      const { launch, stateDir, health, stopDetached, partsByRoots } = terms;
      sampler = samplerFor(host, terms);
      return {
        connect: connectShared(host, terms),
        health,
        stopDetached,
        partsByRoots,
        location: locationOf(launch),
        fatalChecks: storedMethods(stateDir, FATAL_CHECKS, () => commandOrUrl(launch)),
        // By name, which outlasts an update of its command.
        asked: storedMethods(stateDir, 'asked-methods-v1', () => terms.name),
      };
    },
    occasion: () => sampler?.()?.occasion(),
    closing() {
      unregister(address.file);
      server.close();
    },
    finished: () => process.exit(),
  });
  const server = createServer((socket) => {
    readDirectly(socket);
    writeDirectly(socket);
    host.accept(socket);
  });
  await once(server.listen(address.endpoint), 'listening');
  register(address);
  void signalled(() => host.quit());
  // A side job that fails is no reason to end every connection.
  process.on('unhandledRejection', () => {});
  process.stdout.on('error', () => {}).write('\n');
}

const [file = '', endpoint = ''] = process.argv.slice(2);
void main({ file, endpoint });
