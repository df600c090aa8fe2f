// The strict server behind a check of its key.
const { API_KEY } = process.env;
if (API_KEY !== 'the-right-key-0123456789') {
  console.error(
    API_KEY ? 'Error: 401 Unauthorized: invalid API key' : 'Error: API_KEY environment variable is required',
  );
  process.exit(1);
}
await import('../fixtures/strict-server.js');
