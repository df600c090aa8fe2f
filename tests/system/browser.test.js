import { expect, test } from 'vitest';
import { inertAddress } from '../../src/system/browser.ts';

test("a login page's address holds nothing that PowerShell reads in a string, and means the same", () => {
  const hostile = new URL('https://a$(x).localhost/$(calc)"\u201d`?next=$(calc)`"\u201c#$env:HOME`"');
  const address = inertAddress(hostile);
  expect(address).not.toMatch(/[$`"\u201c-\u201e]/);
  expect(new URL(address).host).toBe(hostile.host);
  expect(new URL(address).searchParams.get('next')).toBe(hostile.searchParams.get('next'));
});
