// The bare Node HTTP server: it sends each body back, and parses nothing.
const echo = (request, response) => {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => {
    const body = Buffer.concat(chunks);
    response.writeHead(200, { 'Content-Type': 'application/json', 'Content-Length': body.length }).end(body);
  });
};
require('node:http').createServer(echo).listen(Number(process.argv[2]), '127.0.0.1');
