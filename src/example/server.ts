import { createInterface } from 'node:readline';
import { type JsonObject, stringAt } from '../core/json.ts';
import { errorResponse, METHOD_NOT_FOUND, type Message, parseLine, resultResponse } from '../protocol/message.ts';
import { LATEST_HANDSHAKE_VERSION } from '../protocol/versions.ts';

const TOOLS = [
  { name: 'pid', description: 'Says which process is answering.', inputSchema: { type: 'object' } },
  { name: 'crash', description: 'Makes this example throw, as a real server might.', inputSchema: { type: 'object' } },
];

function resultFor({ method, body }: Message): JsonObject | undefined {
  if (method === 'initialize') {
    const serverInfo = { name: "mcp-manager's bundled example", version: '1' };
    return { protocolVersion: LATEST_HANDSHAKE_VERSION, capabilities: { tools: {} }, serverInfo };
  }
  if (method === 'ping') return {};
  if (method === 'tools/list') return { tools: TOOLS };
  if (method !== 'tools/call') return undefined;
  if (stringAt(body, 'params', 'name') === 'crash') throw new TypeError('The example was asked to crash');
  return { content: [{ type: 'text', text: `Process ${process.pid} is answering.` }] };
}

/** The server that `npm start` supervises on a machine that has none of its own. */
createInterface({ input: process.stdin }).on('line', (line) => {
  for (const request of parseLine(Buffer.from(line))) {
    if (request.kind !== 'request') continue;
    const result = resultFor(request);
    process.stdout.write(
      (result ? resultResponse(request.id, result) : errorResponse(request.id, METHOD_NOT_FOUND, 'Method not found'))
        .bytes,
    );
  }
});
