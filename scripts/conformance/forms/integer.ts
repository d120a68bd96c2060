import { plain, repeat, valuesOf, widthOf, written, type Form } from '../form.js';
import { spellings, typeOf } from '../spellings.js';
import { bitCounts, range, uniformBits } from '../values.js';

const INTEGERS = '{u,s}{16,32,64}';
const WORDS = '{u,s}{32,64}';
const [ONE, TWO, THREE] = [1, 2, 3].map((count) => repeat('T', count));

/** Sets the carry from the last operand, runs the instruction, and reads the carry back. */
function withCarry(patterns: string, operandCount: number): Form[] {
  return spellings(patterns).map((mnemonic) => {
    const type = typeOf(mnemonic);
    const [{ body }] = plain(mnemonic, repeat('T', operandCount));
    const [set, get] = mnemonic.startsWith('sub')
      ? ['sub.cc.u32 %r2, 0, %r1;', 'subc.u32 %d1, 0, 0;']
      : ['add.cc.u32 %r2, %r1, -1;', 'addc.u32 %d1, 0, 0;'];
    return {
      name: mnemonic,
      inputs: [...repeat(valuesOf(type), operandCount), valuesOf('pred')],
      outputs: [widthOf(type), 32],
      body: `selp.u32 %r1, 1, 0, %a${operandCount}; ${set} ${body} ${get}`,
    };
  });
}

function arithmetic(): Form[] {
  return [
    ...plain(`{add,sub,min,max,div,rem,mul.lo,mul.hi}.${INTEGERS} {add,sub}.sat.s32`, TWO),
    ...plain('{add,min,max}.{u16x2,s16x2} {min,max}.relu.{s32,s16x2}', TWO),
    ...plain('{abs,neg}.s{16,32,64}', ONE),
    ...plain(`{mad.lo,mad.hi,sad}.${INTEGERS} mad.hi.sat.s32`, THREE),
    ...plain('mul.wide.{u,s}16', TWO, 'b32'),
    ...plain('mul.wide.{u,s}32', TWO, 'b64'),
    ...plain('mad.wide.{u,s}16', ['T', 'T', 'b32'], 'b32'),
    ...plain('mad.wide.{u,s}32', ['T', 'T', 'b64'], 'b64'),
    ...plain('mul24.{lo,hi}.{u,s}32', TWO),
    ...plain('mad24.{lo,hi}.{u,s}32 mad24.hi.sat.s32', THREE),
    ...plain('{dp4a,dp2a.lo,dp2a.hi}.{u,s}32.{u,s}32', THREE),
    ...written(`{add,mul.hi,div,rem,min}.${INTEGERS}`, '%d0, %a0, -7', ONE),
  ];
}

function bits(): Form[] {
  const selectors = range(0, 0xffff, [0x3210, 0x7654, 0xba98, 0xfedc, 0x12340123, 1, 2, 3]);
  const tables = ['0x80', '0xfe', '0x96', '0xe8', '0xca', '0x1b'];
  const bytes = uniformBits(32);
  return [
    ...plain('{and,or,xor}.{pred,b16,b32,b64}', TWO),
    ...plain('not.{pred,b16,b32,b64} cnot.b{16,32,64} brev.b{32,64}', ONE),
    ...plain(`{popc,clz}.b{32,64} bfind{,.shiftamt}.${WORDS}`, ONE, 'u32'),
    ...plain('shl.b{16,32,64} shr.{b,u,s}{16,32,64} szext.{clamp,wrap}.{u,s}32', ['T', bitCounts]),
    ...plain('shf.{l,r}.{clamp,wrap}.b32', ['T', 'T', bitCounts]),
    ...plain(`bfe.${WORDS}`, ['T', bitCounts, bitCounts]),
    ...plain('bfi.b{32,64}', ['T', 'T', bitCounts, bitCounts]),
    ...plain('bmsk.{clamp,wrap}.b32', [bitCounts, bitCounts]),
    ...plain('fns.b32', ['T', range(0, 31, [0, 31, 5]), range(-9, 9, [0, 1, -1, 32, -32])]),
    ...plain('prmt.b32', ['T', 'T', selectors]),
    ...plain('prmt.b32.{f4e,b4e,rc8,ecl,ecr,rc16}', [bytes, bytes, selectors], 'b32'),
    ...tables.flatMap((table) => written('lop3.b32', `%d0, %a0, %a1, %a2, ${table}`, THREE)),
  ];
}

function moves(): Form[] {
  return [
    ...plain('mov.{pred,b16,b32,b64,f32,f64}', ONE),
    ...written('mov.b32', '%d0, {%a0, %a1}', ['b16', 'b16']),
    ...written('mov.b64', '%d0, {%a0, %a1}', ['b32', 'b32']),
    ...written('mov.b64', '%d0, {%a0, %a1, %a2, %a3}', repeat(uniformBits(16), 4)),
    ...written('mov.b32', '{%d0, %d1}, %a0', ONE, ['b16', 'b16']),
    ...written('mov.b64', '{_, %d0}, %a0', ONE, ['b32']),
    ...written('mov.b64', '{%d0, %d1, %d2, %d3}, %a0', ONE, repeat('b16', 4)),
  ];
}

export function integerForms(): Form[] {
  return [
    ...arithmetic(),
    ...withCarry(`{add.cc,addc,addc.cc,sub.cc,subc,subc.cc}.${WORDS}`, 2),
    ...withCarry(`{mad.lo.cc,mad.hi.cc,madc.lo,madc.hi,madc.lo.cc,madc.hi.cc}.${WORDS}`, 3),
    ...bits(),
    ...moves(),
  ];
}
