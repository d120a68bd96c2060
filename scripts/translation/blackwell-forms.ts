/** The forms from sm_100 on. We have no card that runs them, so they are no conformance family. */
import type { Case } from '../conformance/case.js';
import { caseOfForm } from '../conformance/form-case.js';
import { plain, registers, repeat, written, type Form } from '../conformance/form.js';

const MICRO = '{e2m3x2,e3m2x2}';
const PAIRS = 'mov.b64 %x, {%a0, %a1}; mov.b64 %y, {%a2, %a3};';
const ROWS = `.shared .align 16 .b8 rows[8192]; .reg .b32 %row;
  mov.u32 %row, %tid.x; shl.b32 %row, %row, 4; .reg .b32 %base; mov.u32 %base, rows; add.u32 %row, %row, %base;
  st.shared.v4.b32 [%row], {%a0, %a1, %a2, %a3}; bar.warp.sync -1;`;
const READ_BACK = 'bar.warp.sync -1; ld.shared.v4.b32 {%d0, %d1, %d2, %d3}, [%row];';

function around(before: string, forms: readonly Form[], after = ''): Form[] {
  return forms.map((form) => ({ ...form, body: `{ ${before} ${form.body} ${after} }` }));
}

function onRows(patterns: string, operands: string, after = ''): Form[] {
  const words = repeat('b32', 4);
  return around(ROWS, written(patterns, operands, words, words), after);
}

function onPairs(patterns: string, operands: string): Form[] {
  const forms = written(patterns, operands, repeat('f32', 4), ['f32', 'f32']);
  return around(`.reg .b64 %x, %y; ${PAIRS}`, forms, 'mov.b64 {%d0, %d1}, %x;');
}

function arithmetic(): Form[] {
  return [
    ...onPairs('{add,sub,mul}{,.rz}{,.ftz}.f32x2', '%x, %x, %y'),
    ...onPairs('fma{.rn,.rp}{,.ftz}.f32x2', '%x, %x, %y, %y'),
    ...['f16', 'bf16'].flatMap((type) => [
      ...plain(`{add,sub}{,.rm}{,.sat}.f32.${type}`, [type, 'f32'], 'f32'),
      ...plain(`fma.rn{,.sat}.f32.${type}`, [type, type, 'f32'], 'f32'),
    ]),
    ...plain('{min,max}{,.ftz}{,.NaN}{,.abs}.f32', repeat('f32', 3)),
    ...plain(
      '{add,sub}{,.sat}.{u8x4,s8x4} add.sat.{u16x2,s16x2,u32} {min,max}{.u8x4,.s8x4,.relu.s8x4}',
      ['b32', 'b32'],
      'b32',
    ),
    ...plain('neg.s8x4', ['b32'], 'b32'),
    ...written('redux.sync.{min,max}{,.abs}{,.NaN}.f32', '%d0, %a0, -1', ['f32']),
    ...written('add.s32', '%d0, %a0+4, %a1', ['b32', 'b32']),
  ];
}

function conversions(): Form[] {
  const nibbles = (forms: Form[]): Form[] => around('.reg .b8 %n;', forms, 'cvt.u16.u8 %d0, %n;');
  return [
    ...plain(
      `cvt.rn.satfinite{,.relu}.${MICRO}.f32 cvt{.rz,.rp}{,.satfinite}.ue8m0x2.f32`,
      ['f32', 'f32'],
      'b16',
    ),
    ...nibbles(
      written('cvt.rn.satfinite{,.relu}.e2m1x2.f32', '%n, %a0, %a1', ['f32', 'f32'], ['b16']),
    ),
    ...around(
      '.reg .b8 %n; cvt.u8.u16 %n, %a0;',
      written('cvt.rn.f16x2.e2m1x2', '%d0, %n', ['b16'], ['b32']),
    ),
    ...plain(`cvt.rn.satfinite.${MICRO}.f16x2`, ['f16x2'], 'b16'),
    ...plain(
      'cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.bf16x2 cvt{.rz,.rp}.ue8m0x2.bf16x2',
      ['bf16x2'],
      'b16',
    ),
    ...plain(`cvt.rn{,.relu}.f16x2.${MICRO} cvt.rn.bf16x2.{ue8m0x2,e4m3x2,e5m2x2}`, ['b16'], 'b32'),
    ...plain('cvt.rn{,.satfinite}.scaled::n2::ue8m0.bf16x2.{e5m2x2,e2m3x2}', ['b16', 'b16'], 'b32'),
    ...plain('cvt.rs{,.relu}{,.satfinite}.{f16x2,bf16x2}.f32', ['f32', 'f32', 'b32'], 'b32'),
    ...['e4m3x4', 'e5m2x4', 'e2m3x4', 'e2m1x4'].flatMap((type) =>
      written(
        `cvt.rs.satfinite.${type}.f32`,
        `%d0, {${registers('%a', 4)}}, %a4`,
        [...repeat('f32', 4), 'b32'],
        [type === 'e2m1x4' ? 'b16' : 'b32'],
      ),
    ),
  ];
}

function memory(): Form[] {
  const all = `{${registers('%d', 4)}}, [%row]`;
  return [
    ...onRows('ldmatrix.sync.aligned.m16n16.x2.trans.shared{.b8,.b8x16.b6x16_p32}', all),
    ...onRows('ldmatrix.sync.aligned.m8n16.x4.shared.b8x16{.b6x16_p32,.b4x16_p64}', all),
    ...onRows('stmatrix.sync.aligned.m16n8.x2.trans.shared.b8', '[%row], {%a3, %a1}', READ_BACK),
    ...onRows('st.shared.v4.b32', '[%row], {%a3, _, %a0, _}', READ_BACK),
    ...onRows('st.bulk.shared::cta', '[%row], 8, 0', READ_BACK),
  ];
}

export function blackwellCases(): Case[] {
  return [...arithmetic(), ...conversions(), ...memory()].map((form) => caseOfForm(form, 1));
}
