// @module-tag linux
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import koffi from 'koffi';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { attributesOn } from '../../src/files/attributes/index.ts';
import { changeFile } from '../../src/files/change.ts';
import { loadKoffi } from '../../src/system/koffi.ts';
import { replaceFile } from '../../src/system/replace.ts';
import { sandbox } from '../support/sandbox.js';

vi.mock('../../src/system/koffi.ts', { spy: true });
vi.mock('node:fs', { spy: true });
afterEach(() => {
  vi.resetAllMocks();
  vi.unstubAllEnvs();
});

const real = await vi.importActual('node:fs');
const libc = koffi.load(null);
const set = libc.func('int setxattr(const char *, const char *, const void *, size_t, int)');
const get = libc.func('long getxattr(const char *, const char *, void *, size_t)');
const ACCESS = 'system.posix_acl_access';
/** The owner and the user 1234 may read and write, and the group may not. */
const ACL = '0200000001000600ffffffff02000600d204000004000000ffffffff10000600ffffffff20000000ffffffff';

function attributeOf(file, name) {
  const value = Buffer.alloc(100);
  const length = get(file, name, value, value.length);
  return length < 0 ? undefined : value.toString('hex', 0, length);
}

function give(file, name, hex, skip) {
  skip(set(file, name, Buffer.from(hex, 'hex'), hex.length / 2, 0) !== 0, 'The file system has no such attribute.');
}

/** Has koffi bind `functions` in place of the C library's, though only by a prototype that it can parse. */
function replaceInLibc(functions, errno = () => 0) {
  const func = (prototype) => {
    const [, name] = /(\w+)\(/.exec(prototype);
    if (!functions[name]) return libc.func(prototype);
    libc.func(prototype.replace(name, 'getpid'));
    return functions[name];
  };
  vi.mocked(loadKoffi).mockReturnValue({ load: () => ({ func }), errno });
}

function withoutKoffi() {
  vi.mocked(loadKoffi).mockImplementation(() => {
    throw new Error('Cannot find module');
  });
}

function withCp(box, script) {
  const cp = box.write('bin/cp', `#!/bin/sh\n${script}\n`);
  fs.chmodSync(cp, 0o700);
  vi.stubEnv('PATH', dirname(cp));
}

const change = (box, file) => changeFile(box.stateDir, { file, edit: () => 'new' });
const read = (file) => fs.readFileSync(file, 'utf8');

describe('on Linux', () => {
  test.for([
    ["with a cp that is not GNU's", (box) => withCp(box, 'exit 1')],
    ['without koffi', withoutKoffi],
  ])('a change keeps the ACL and the extended attributes %s', async ([, arrange], { skip }) => {
    const box = sandbox();
    const file = box.write('mcp.json', 'old');
    give(file, ACCESS, ACL, skip);
    give(file, 'user.origin', 'abcd', skip);
    arrange(box);
    await change(box, file);
    expect([read(file), attributeOf(file, ACCESS), attributeOf(file, 'user.origin')]).toEqual(['new', ACL, 'abcd']);
  });

  test("a file without an ACL does not get its folder's", async ({ skip }) => {
    const box = sandbox();
    const file = box.write('shared/mcp.json', 'old');
    give(dirname(file), 'system.posix_acl_default', ACL, skip);
    withCp(box, 'exit 1');
    await change(box, file);
    expect([read(file), attributeOf(file, ACCESS)]).toEqual(['new', undefined]);
  });

  test('a file whose ACL cannot be kept is left alone', async ({ skip }) => {
    const box = sandbox();
    const file = box.write('client/mcp.json', 'old');
    give(file, ACCESS, ACL, skip);
    replaceInLibc({ setxattr: () => -1 });
    await expect(change(box, file)).rejects.toThrow('has an ACL');
    expect([read(file), fs.readdirSync(dirname(file))]).toEqual(['old', ['mcp.json']]);
  });

  test.for([
    ['knows no such option', 'exit 1'],
    ['empties its target', 'for last; do :; done; : > "$last"'],
  ])('without koffi, a cp that %s costs neither the content nor the mode', async ([, script]) => {
    const box = sandbox();
    const file = box.write('mcp.json', 'old');
    fs.chmodSync(file, 0o640);
    withoutKoffi();
    withCp(box, script);
    await change(box, file);
    expect([read(file), fs.statSync(file).mode & 0o777]).toEqual(['new', 0o640]);
  });
});

/** A stand-in for the ACLs of macOS, each a text. A new file or folder inherits its folder's. */
function macAcls({ refuses = false } = {}) {
  const [acls, handles] = [new Map(), new Map()];
  // An open handle keeps its number from passing to a later file.
  const idOf = (path) => real.fstatSync(real.openSync(path, 'r')).ino;
  const mac = {
    of: (path) => acls.get(idOf(path)) || undefined,
    set: (path, acl) => acls.set(idOf(path), acl),
    /** Each ACL that a file has had since it was made. */
    history: new Map(),
    historyOf: (path) => mac.history.get(idOf(path)),
    handles,
  };
  const note = (path, acl) => {
    mac.set(path, acl);
    mac.history.set(idOf(path), [...(mac.historyOf(path) ?? []), acl]);
  };
  const born = (path, result) => {
    note(path, mac.of(dirname(path)));
    return result;
  };
  let last = 0;
  const handleOf = (acl) => handles.set(++last, acl) && last;
  vi.mocked(fs.openSync).mockImplementation((path, ...rest) => born(path, real.openSync(path, ...rest)));
  vi.mocked(fs.mkdtempSync).mockImplementation((prefix) => {
    const folder = real.mkdtempSync(prefix);
    return born(folder, folder);
  });
  for (const [name, call] of Object.entries({ rmSync: fs.rmSync, renameSync: fs.renameSync }))
    vi.mocked(call).mockImplementation((path, ...rest) => {
      if (real.existsSync(path) && mac.of(path) === 'deny delete') throw new Error('EACCES');
      real[name](path, ...rest);
    });
  replaceInLibc({
    acl_get_file: (path) => (mac.of(path) ? handleOf(mac.of(path)) : 0),
    acl_set_file: (path, _type, handle) => (refuses ? -1 : (note(path, handles.get(handle)) ?? 0)),
    acl_init: () => handleOf(''),
    acl_free: (handle) => handles.delete(handle),
    acl_size: (handle) => handles.get(handle).length,
    acl_copy_ext: (buffer, handle) => buffer.write(handles.get(handle)),
  });
  return mac;
}

describe('with macOS injected', () => {
  function setUp(folderAcl, fileAcl, options) {
    const file = sandbox().write('client/mcp.json', 'old');
    const mac = macAcls(options);
    mac.set(dirname(file), folderAcl);
    mac.set(file, fileAcl);
    const replace = () => replaceFile(file, 'new', { attributes: attributesOn('darwin') });
    return { file, mac, replace, found: () => [read(file), mac.of(file), fs.readdirSync(dirname(file))] };
  }

  test.for([
    [undefined, undefined],
    [undefined, 'bob deny read'],
    ['bob allow read', undefined],
    ['bob allow read', 'ann allow read'],
  ])("under a folder's %s, a file keeps its %s and never has another", ([folderAcl, fileAcl], { skip }) => {
    const { file, mac, replace, found } = setUp(folderAcl, fileAcl);
    give(file, 'user.origin', 'abcd', skip);
    replace();
    expect(found()).toEqual(['new', fileAcl, ['mcp.json']]);
    expect(mac.historyOf(file).filter(Boolean)).toEqual(fileAcl ? [fileAcl] : []);
    expect([attributeOf(file, 'user.origin'), mac.handles.size]).toEqual(['abcd', 0]);
  });

  test('a volume that lets no ACL be set takes a file that has what its folder gives', () => {
    const { replace, found } = setUp('staff allow read', 'staff allow read', { refuses: true });
    replace();
    expect(found()).toEqual(['new', 'staff allow read', ['mcp.json']]);
  });

  test.for([
    [undefined, 'bob deny read', { refuses: true }, 'has an ACL'],
    ['bob allow read', 'ann allow read', { refuses: true }, 'has an ACL'],
    [undefined, 'deny delete', {}, 'EACCES'],
  ])('under %s, a file with %s that cannot be replaced stays, alone (%j)', ([folderAcl, fileAcl, options, said]) => {
    const { replace, found } = setUp(folderAcl, fileAcl, options);
    expect(replace).toThrow(said);
    expect(found()).toEqual(['old', fileAcl, ['mcp.json']]);
  });
});
