import { expect, it } from 'vitest';
import { findEntry } from '../../../ptx/syntax/functions.js';
import { parsePtx } from '../../../ptx/syntax/parse.js';
import {
  initialisedTables,
  unsharedVariables,
} from '../../../splicer/override/unshared-variables.js';

const WORDS = '.global .u32 table[2] = {1, 2};';
const TEXT = '.global .b8 table[3] = {104, 105};';

it.each([
  ['only read', WORDS, 'ld.global.u32 %r, [%at]; st.global.u32 [%out], %r;', []],
  ['written', WORDS, 'st.global.u32 [table+4], 3;', ['table']],
  ['counted up', WORDS, 'add.u64 %at, %at, 4; red.global.add.u32 [%at], 1;', ['table']],
  ['handed on', WORDS, 'st.global.u64 [%out], %at;', ['table']],
  ['a text that is handed on', TEXT, 'st.global.u64 [%out], %at;', []],
])('knows whether a table that is %s in another kernel can be copied', (_, table, other, names) => {
  const module = parsePtx(
    `.version 8.0 .target sm_80 .address_size 64 ${table}
    .entry reader() { .reg .b32 %r; ld.global.u8 %r, [table]; ret; }
    .entry other(.param .u64 out) {
      .reg .b32 %r; .reg .b64 %at, %out;
      ld.param.u64 %out, [out]; mov.u64 %at, table; ${other} ret;
    }`,
    'k.ptx',
  );
  expect(unsharedVariables(module, findEntry(module, 'reader'))).toEqual(names);
  const isTable = table === WORDS && names.length === 0;
  expect(initialisedTables(module, findEntry(module, 'reader'))).toEqual(isTable ? ['table'] : []);
});
