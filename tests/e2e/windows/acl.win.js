import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'node:test';
import koffi from 'koffi';
import { FIXTURE, user } from './support.js';

const advapi = koffi.load('advapi32.dll');
const getSecurity = advapi.func('int GetFileSecurityW(str16, uint32_t, void *, uint32_t, void *)');
const setSecurity = advapi.func('int SetFileSecurityW(str16, uint32_t, void *)');
const parse = advapi.func(
  'int ConvertStringSecurityDescriptorToSecurityDescriptorW(str16, uint32_t, _Out_ void **, void *)',
);
const spell = advapi.func(
  'int ConvertSecurityDescriptorToStringSecurityDescriptorW(void *, uint32_t, uint32_t, _Out_ str16 *, void *)',
);
const [OWNER, ACL] = [1, 4];

function securityOf(file, parts) {
  const [descriptor, text] = [Buffer.alloc(4096), [null]];
  assert.ok(getSecurity(file, parts, descriptor, descriptor.length, Buffer.alloc(4)));
  assert.ok(spell(descriptor, 1, parts, text, null));
  return text[0];
}

function restrict(file) {
  const descriptor = [null];
  assert.ok(parse(`D:P(A;;FA;;;SY)(A;;FA;;;${securityOf(file, OWNER).slice(2)})`, 1, descriptor, null));
  assert.ok(setSecurity(file, ACL, descriptor[0]));
}

for (const isRestricted of [true, false])
  test(`a client's file keeps ${isRestricted ? 'an ACL that shuts others out' : "its folder's ACL"}`, (t) => {
    const box = user(t);
    const file = box.write('.cursor/mcp.json', { mcpServers: { demo: FIXTURE } });
    const inherited = securityOf(file, OWNER | ACL);
    if (isRestricted) restrict(file);
    const before = securityOf(file, OWNER | ACL);
    assert.equal(before !== inherited, isRestricted);
    const { status, stderr } = box.cli(['adopt', '--write']);
    assert.equal(status, 0, stderr);
    assert.match(box.read(file), /"run"/);
    assert.deepEqual([securityOf(file, OWNER | ACL), readdirSync(dirname(file))], [before, ['mcp.json']]);
  });
