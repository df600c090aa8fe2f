// A scripted model on loopback that speaks Anthropic's Messages API, so that real Claude Code needs no account.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

function events(block) {
  const isCall = block.type === 'tool_use';
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${crypto.randomUUID()}`, type: 'message', role: 'assistant', model: 'scripted', usage };
  const delta = isCall
    ? { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }
    : { type: 'text_delta', text: block.text };
  return [
    { type: 'message_start', message: { ...message, content: [] } },
    { type: 'content_block_start', index: 0, content_block: { ...block, ...(isCall ? { input: {} } : { text: '' }) } },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: isCall ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
}

const blocksOf = (messages) => messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
const textOf = ({ content }) => (typeof content === 'string' ? content : content.map(({ text }) => text).join('\n'));

/**
 * Plays `script`, an async function that gets `call(tool, input)`, which resolves to the text that the model is shown.
 * `done` resolves to what the script returns, once the turn has been ended.
 */
export async function scriptedModel(script) {
  let [respond, receive, begin] = [];
  const say = (block) => respond(block);
  const call = (name, input = {}) =>
    new Promise((resolve) => {
      receive = { id: `toolu_${crypto.randomUUID().replaceAll('-', '')}`, resolve };
      say({ type: 'tool_use', id: receive.id, name, input });
    });
  const done = new Promise((resolve) => {
    begin = resolve;
  })
    .then(() => script(call))
    .finally(() => say({ type: 'text', text: 'Done.' }));

  const server = createServer(async (request, response) => {
    const { tools = [], messages = [] } = await json(request).catch(() => ({}));
    const stream = (block) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end(
        events(block)
          .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
          .join(''),
      );
    };
    const result = receive && blocksOf(messages).find((block) => block.tool_use_id === receive.id);
    // The client also asks for titles and the like, without tools.
    if (tools.length === 0 || (receive ? !result : respond)) return stream({ type: 'text', text: 'Done.' });
    respond = stream;
    const waiting = receive;
    receive = undefined;
    return waiting ? waiting.resolve(textOf(result)) : begin();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const env = { ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}`, ANTHROPIC_AUTH_TOKEN: 'scripted' };
  return { env, done, close: () => server.close().closeAllConnections() };
}
