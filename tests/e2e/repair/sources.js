// The least that is an MCP server, in each language. A set-up puts its own lines in front.

/** Runs as CommonJS and as a module. */
export const NODE_SERVER = `
import('readline').then(({ createInterface }) =>
  createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    const greeting = () => ({ ...params, capabilities: { tools: {} }, serverInfo: { name: 'notes', version: '1' } });
    const results = { initialize: greeting, 'tools/list': () => ({ tools: [] }), ping: () => ({}) };
    const reply = results[method] ? { result: results[method]() } : { error: { code: -32601, message: 'No such method' } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
  }),
);
`;

export const PYTHON_SERVER = `
import json, sys

def main():
    for line in sys.stdin:
        request = json.loads(line)
        greeting = {**request.get("params", {}), "capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}
        result = {"initialize": greeting, "tools/list": {"tools": []}, "ping": {}}.get(request["method"])
        reply = {"error": {"code": -32601, "message": "No such method"}} if result is None else {"result": result}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)

if __name__ == "__main__":
    main()
`;

export const NODE_LINE = '#!/usr/bin/env node\n';

/** Lines that end a Node server with this complaint unless the condition holds. */
export const unless = (condition, complaint) =>
  `if (!(${condition})) { console.error(${JSON.stringify(complaint)}); process.exit(1); }\n`;

export const NEEDS_KEY = unless("process.env.NOTES_API_KEY === 'k3y-91827364'", 'Error: NOTES_API_KEY is required');
