import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

serveStdio(
  () => {
    const server = new McpServer({ name: 'stateless', version: '2.0.0' });
    server.registerTool('hello', { description: 'Greets.' }, () => ({ content: [] }));
    return server;
  },
  { legacy: 'reject' },
);
