import { expect, test } from 'vitest';
import { pairChanges, storedPairs } from '../../dashboard/page/edit/draft.ts';

const stored = storedPairs(['KEY']);
const adding =
  (name, value = '') =>
  () =>
    pairChanges(stored, [...stored, { name, value, isStored: false }]);

test('a second row of a name does not empty its stored value', () => {
  expect(adding(' KEY')).toThrow('KEY is there twice');
  expect(adding('OTHER', '1')()).toEqual({ OTHER: '1' });
});

test('a value that was pasted with its name is neither saved as a name nor repeated', () => {
  for (const line of ['TOKEN=hunter2', 'Authorization: Bearer hunter2'])
    expect(adding(line)).toThrow(/^A name has its value in it(?!.*hunter2)/);
  expect(adding('Logging:Level', 'debug')()).toEqual({ 'Logging:Level': 'debug' });
});
