import { expect, test } from 'vitest';
import { advisedText, forAssistant } from '../../src/config/way-text.ts';

const differs = { message: 'It differs.', ways: [{ kind: 'prefer', name: 'db', choice: 'cursor' }] };
const edited = {
  message: 'It was edited.',
  ways: [{ kind: 'overwrite', name: 'db', client: 'zed', isForeign: false }],
};

test('a way is a flag for the user', () => {
  expect([differs, edited].map((one) => advisedText(one))).toEqual([
    'It differs. To choose it, import it with --prefer cursor.',
    'It was edited. To overwrite it, apply with --force.',
  ]);
});

test('a way is an argument for an assistant, or else left to the user', () => {
  expect(forAssistant({ notices: [differs, edited] }).notices).toEqual([
    { message: 'It differs. To choose it, import it with prefer "cursor".' },
    { message: 'It was edited. To overwrite it, the user can use the command line and apply with --force.' },
  ]);
});
