/**
 * Faster ways to run the commonest forms. Each gives the bits of the form's definition, which
 * decodes the instruction first and still runs whatever a kernel declines.
 */
import { heapU32 } from '../../numerics/heap.js';
import { simd, type WarpKernel } from '../../numerics/simd-kernels.js';
import { constantSlot, LANES } from '../decode/slots.js';
import { flushes } from '../instructions/float-modes.js';
import { comparisonForms } from './comparisons.js';
import { kernel, loop, onLoop, type FastForm, type RowLoop } from './fast-form.js';
import * as loops from './loops.js';

const ZEROS = -constantSlot(0n);

/** For f32 operands, which the profile may flush without `.ftz`. */
function byMode(keeping: FastForm, flushing?: FastForm): FastForm {
  return (op, plain) => (flushes(op, 'f32') ? flushing : keeping)?.(op, plain);
}

function withoutAddend(multiplyAdd: RowLoop): FastForm {
  return loop(2, (d, a, b) => multiplyAdd(d, a, b, ZEROS));
}

const madWideU32: RowLoop = (d, a, b, c) => simd.madU64U32(4 * d, 4 * a, 4 * b, 4 * c);

const shiftLeft64: RowLoop = (d, a, b, c) => {
  // The kernel wraps a count where PTX clamps it.
  if (heapU32[b] > 63 || !simd.shiftLeft64(4 * d, 4 * a, 4 * b, 0)) loops.shiftLeft64(d, a, b, c);
};

/** A kernel that never declines, with a constant as its second operand. */
function withConstant(run: WarpKernel, constant: number): RowLoop {
  const b = 4 * -constantSlot(BigInt(constant));
  return (d, a) => run(4 * d, 4 * a, b, 0);
}

function onBothWords(run: WarpKernel): FastForm {
  return loop(2, (d, a, b) => {
    run(4 * d, 4 * a, 4 * b, 0);
    run(4 * (d + LANES), 4 * (a + LANES), 4 * (b + LANES), 0);
  });
}

/** What becomes of a NaN depends on the profile, so that is left to the definition. */
function signChange(opcode: 'abs' | 'neg', magnitude: number, infinity: number): FastForm {
  const change =
    opcode === 'abs' ? withConstant(simd.and32, magnitude) : withConstant(simd.xor32, ~magnitude);
  return kernel((d, a) => {
    if (loops.hasNan(a / 4, magnitude, infinity)) return 0;
    change(d / 4, a / 4, 0, 0);
    return 1;
  });
}

/** `mov.b32 d, {low, high}`. The other forms of `mov` are as fast as they are defined. */
const packHalves: FastForm = (op) => {
  const [target, source] = op.instruction.operands;
  if (source.kind !== 'vector' || source.elements.length !== 2) return undefined;
  const slots = op.scalarSlots([target, ...source.elements]);
  return slots && onLoop(loops.packHalves, 1, slots);
};

/** The keys list mnemonics, with blanks between them. */
const FORMS: Readonly<Record<string, FastForm>> = {
  'add.s32 add.u32 add.s16 add.u16': kernel(simd.add32),
  'sub.s32 sub.u32 sub.s16 sub.u16': kernel(simd.sub32),
  'mul.lo.s32 mul.lo.u32 mul.lo.s16 mul.lo.u16': kernel(simd.mul32),
  'mad.lo.s32 mad.lo.u32 mad.lo.s16 mad.lo.u16': kernel(simd.mad32),
  'mul.hi.s32': loop(1, loops.mulHighS32),
  'mul.hi.u32': kernel(simd.mulHighU32),
  'dp4a.s32.s32': loop(1, loops.dotS8),
  'min.s32': kernel(simd.minS32),
  'min.u32': kernel(simd.minU32),
  'max.s32': kernel(simd.maxS32),
  'max.u32': kernel(simd.maxU32),
  'and.b32 and.b16': kernel(simd.and32),
  'or.b32 or.b16': kernel(simd.or32),
  'xor.b32 xor.b16': kernel(simd.xor32),
  'not.b32 not.b16': kernel(simd.not32),
  'shl.b32 shl.b16': kernel(simd.shiftLeft32),
  'shr.s32': kernel(simd.shiftRightS32),
  'shr.u32 shr.b32': kernel(simd.shiftRightU32),
  'prmt.b32': kernel(simd.permuteByNibbles),
  'mov.b32': packHalves,

  'add.s64 add.u64': loop(2, loops.add64),
  'sub.s64 sub.u64': loop(2, loops.sub64),
  'mul.lo.s64 mul.lo.u64': withoutAddend(loops.mad64),
  'mad.lo.s64 mad.lo.u64': loop(2, loops.mad64),
  'mul.wide.s32': withoutAddend(loops.madWideS32),
  'mul.wide.u32': withoutAddend(madWideU32),
  'mad.wide.s32': loop(2, loops.madWideS32),
  'mad.wide.u32': loop(2, madWideU32),
  'and.b64': onBothWords(simd.and32),
  'or.b64': onBothWords(simd.or32),
  'xor.b64': onBothWords(simd.xor32),
  'shl.b64': loop(2, shiftLeft64),
  'shr.s64': loop(2, loops.shiftRight64(true)),
  'shr.u64 shr.b64': loop(2, loops.shiftRight64(false)),

  'cvt.s64.s32': loop(2, loops.signExtend32),
  'cvt.u64.u32': loop(2, loops.zeroExtend32),
  'cvt.u32.u64': loop(1, withConstant(simd.and32, -1)),
  'cvt.u32.u16 cvt.u16.u32': loop(1, withConstant(simd.and32, 0xffff)),
  'cvt.s32.s16': loop(1, loops.signExtend16),
  'cvt.rn.f32.s32': loop(1, loops.s32ToF32),
  'cvt.rn.f32.u32': loop(1, loops.u32ToF32),
  'cvt.f32.f16': kernel(simd.f16ToF32),
  'cvt.rn.f16.f32': kernel(simd.f32ToF16),
  'cvt.rn.f16x2.f32': kernel(simd.f32PairToF16x2, [0, 2, 1]),
  'cvt.rn.satfinite.e4m3x2.f32': kernel(simd.f32PairToE4m3x2, [0, 2, 1]),
  'cvt.rn.satfinite.e4m3x2.f16x2': kernel(simd.f16x2ToE4m3x2),
  'cvt.rn.f16x2.e4m3x2': kernel(simd.e4m3x2ToF16x2),

  'abs.f16x2': signChange('abs', 0x7fff7fff, 0x7c007c00),
  'neg.f16x2': signChange('neg', 0x7fff7fff, 0x7c007c00),
  'abs.f32': byMode(signChange('abs', 0x7fffffff, 0x7f800000)),
  'neg.f32': byMode(signChange('neg', 0x7fffffff, 0x7f800000)),
};

const FLOAT_SPELLINGS = [
  ['add', 'add add.rn'],
  ['sub', 'sub sub.rn'],
  ['mul', 'mul mul.rn'],
  ['fma', 'fma.rn'],
  ['min', 'min'],
  ['max', 'max'],
] as const;

function floatForms(): [string, FastForm][] {
  return FLOAT_SPELLINGS.flatMap(([opcode, spellings]) => {
    const f32 = byMode(kernel(simd[`${opcode}F32`]), kernel(simd[`${opcode}F32Flushing`]));
    return spellings.split(' ').flatMap((spelling): [string, FastForm][] => [
      [`${spelling}.f16`, kernel(simd[`${opcode}F16`])],
      [`${spelling}.f16x2`, kernel(simd[`${opcode}F16x2`])],
      [`${spelling}.f32`, f32],
      [`${spelling}.ftz.f32`, f32],
    ]);
  });
}

export const FAST_FORMS: ReadonlyMap<string, FastForm> = new Map([
  ...Object.entries(FORMS).flatMap(([mnemonics, form]) =>
    mnemonics.split(' ').map((mnemonic): [string, FastForm] => [mnemonic, form]),
  ),
  ...floatForms(),
  ...comparisonForms(),
]);
