import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { hashModule } from '../../corpus/hashes.js';
import { findEntryModule } from '../../corpus/lookup.js';
import { elf, entry, fatbin } from './fatbins.js';
import { fileWith, folderWith, kernelText, refusal } from '../ptx/helpers.js';

const older = kernelText('ret;', 'wanted');
const newer = kernelText('exit;', 'wanted');
const other = kernelText('// .entry wanted() {}', 'other');

it('finds an entry below a folder, past strays and copies', async () => {
  const folder = folderWith({
    'game/module_0001_01.ptx': other,
    'game/module_0002_01.ptx': `${older}\0`,
    'game/module_0003_01.ptx': older,
    'game/module_0004_01.ptx': 'broken {',
    'game/log.txt': newer,
  });
  const found = await findEntryModule(folder, 'wanted');
  expect(found).toMatchObject({ name: 'game/module_0002_01.ptx', entry: { name: 'wanted' } });
  expect(found.hashes).toEqual(hashModule(Buffer.from(older)));
});

describe('where several modules define an entry', () => {
  const library = () =>
    fileWith('lib#1.so', elf(fatbin(entry(older, { sm: 80 }), entry(newer)), fatbin(entry(other))));

  it('says which, and how to choose', async () => {
    const file = library();
    expect((await refusal(() => findEntryModule(file, 'wanted'))).diagnostic).toEqual({
      code: 'module-ambiguous',
      location: { file },
      message: '2 different modules define wanted: 0000-00.sm_80.ptx, 0000-01.sm_89.ptx',
      hint: `Choose one by passing ${file}#0000-00.sm_80.ptx, or add # and the start of its hash to the path.`,
    });
  });

  const { sha256, fnv1a64 } = hashModule(Buffer.from(newer));
  it.each(['0000-01.sm_89.ptx', '0000-01', 'sm_89', sha256.slice(0, 8), fnv1a64])(
    'takes the selector %s',
    async (selector) => {
      const file = library();
      const { module } = await findEntryModule(`${file}#${selector}`, 'wanted');
      expect([module.file, module.text]).toEqual([`${file}#0000-01.sm_89.ptx`, newer]);
    },
  );

  it('refuses a selector that picks nothing', async () => {
    const { diagnostic } = await refusal(() => findEntryModule(`${library()}#sm_75`, 'wanted'));
    expect(diagnostic.message).toBe("no module has the name, architecture or hash 'sm_75'");
  });
});

it('takes a C++ name if it fits one entry', async () => {
  const folder = folderWith({
    'a.ptx': kernelText('ret;', '_Z4gemmILi32ELb1EEvPf'),
    'b.ptx': kernelText('ret;', '_Z4gemmILi64ELb1EEvPf'),
  });
  expect((await findEntryModule(folder, 'gemm<64,true>')).name).toBe('b.ptx');
  expect((await refusal(() => findEntryModule(folder, 'gemm'))).diagnostic.message).toBe(
    '2 entries are called gemm: gemm<32, true>, gemm<64, true>',
  );
});

it('needs no name for the only entry', async () => {
  expect((await findEntryModule(fileWith('k.txt', older))).entry.name).toBe('wanted');
});

it('suggests names, and owns up to modules that it could not search', async () => {
  const folder = folderWith({ 'a.ptx': older, 'z.ptx': Buffer.from('28b52ffd00', 'hex') });
  const { diagnostic } = await refusal(() => findEntryModule(folder, 'Want'));
  expect(diagnostic.message).toBe('no entry is named Want');
  expect(diagnostic.hint).toBe(
    `Similar names: wanted. Not searched: ${path.join(folder, 'z.ptx')}: this is not PTX text but zstd-compressed data.`,
  );
});

it.each([
  ['missing.so', 'cannot-read'],
  ['empty', 'no-ptx'],
  ['notes.txt', 'not-ptx'],
  ['cut.ptx', 'ptx-truncated'],
])('explains %s', async (name, code) => {
  const folder = folderWith({
    'empty/a.txt': '',
    'notes.txt': 'hello',
    'cut.ptx': older.slice(0, 65),
  });
  const { diagnostic } = await refusal(() => findEntryModule(path.join(folder, name), 'wanted'));
  expect(diagnostic.code).toBe(code);
});
