import { plain, written, type Form } from '../form.js';

const ORDERS = 'eq,ne,lt,le,gt,ge';
const FLOAT_TESTS = `{${ORDERS},equ,neu,ltu,leu,gtu,geu,num,nan}`;
const SOME_TESTS = '{eq,lt,geu}';
const TWO = ['T', 'T'];
const WITH_PREDICATE = ['T', 'T', 'pred'];
const BOTH = ['pred', 'pred'];

function settingPredicates(): Form[] {
  const scalars = `
    setp.{eq,ne}.b{16,32,64} setp.{${ORDERS}}.{u,s}{16,32,64} setp.{lo,ls,hi,hs}.u{16,32,64}
    setp.${FLOAT_TESTS}.{f16,ftz.f16,bf16,f32,ftz.f32,f64}`;
  const combined = 'setp.lt.{and,or,xor}.{s32,u64,f32,f64,f16x2,bf16x2}';
  return [
    ...plain(scalars, TWO, 'pred'),
    ...written(`setp.${FLOAT_TESTS}.{f16x2,ftz.f16x2,bf16x2}`, '%d0|%d1, %a0, %a1', TWO, BOTH),
    ...written('setp.le.{s32,f32}', '%d0|%d1, %a0, %a1', TWO, BOTH),
    ...written(combined, '%d0|%d1, %a0, %a1, %a2', WITH_PREDICATE, BOTH),
    ...written(combined, '%d0|%d1, %a0, %a1, !%a2', WITH_PREDICATE, BOTH),
    ...plain('testp.{finite,infinite,number,notanumber,normal,subnormal}.{f32,f64}', ['T'], 'pred'),
  ];
}

function settingValues(): Form[] {
  const words = `
    set.{eq,ne}.{u32,f32}.b{16,32,64} set.{eq,lt}.{u32,s32,f32}.{u,s}{16,32,64}
    set.${SOME_TESTS}.{u32,s32,f32}.{f32,f64}
    set.${SOME_TESTS}.ftz.{u32,f32}.f32 set.${SOME_TESTS}{,.ftz}.{u32,s32}.{f16,f16x2}
    set.${SOME_TESTS}.{u32,s32}.{bf16,bf16x2} set.${FLOAT_TESTS}{.f16x2.f16x2,.bf16x2.bf16x2}
    set.${SOME_TESTS}.ftz.f16x2.f16x2`;
  const halves = `
    set.{eq,lt}.{f16,bf16}.{s16,u32,s64,f16,f32,f64} set.${SOME_TESTS}.{u16,s16}.{f16,bf16}
    set.${SOME_TESTS}.ftz.f16.{f16,f32}`;
  return [
    ...plain(words, TWO, 'b32'),
    ...plain(halves, TWO, 'b16'),
    ...plain('set.lt.{and,or,xor}.{u32.s32,f32.f32,f16x2.f16x2}', WITH_PREDICATE, 'b32'),
  ];
}

export function compareForms(): Form[] {
  return [
    ...settingPredicates(),
    ...settingValues(),
    ...plain('selp.{b16,s32,u64,f32,f64}', WITH_PREDICATE),
    ...plain('slct.u32.{s32,f32} slct.ftz.u32.f32', ['b32', 'b32', 'T'], 'b32'),
    ...plain('slct.f64.{s32,f32}', ['b64', 'b64', 'T'], 'b64'),
  ];
}
