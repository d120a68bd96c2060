/**
 * Faster ways to run the commonest forms. Each gives the bits of the form's definition, which
 * decodes the instruction first and still runs whatever a kernel declines.
 */
import { isRadeonProfile } from '../../numerics/profile.js';
import { simd, type WarpKernel } from '../../numerics/simd-kernels.js';
import type { Decoder } from '../decode/decoder.js';
import { sharedRows, SINK, type Slot } from '../decode/slots.js';
import type { Operation } from '../decode/syntax.js';

/** Gives undefined if these operands or this profile are not for it. */
export type FastForm = (op: Decoder, plain: Operation) => Operation | undefined;

const STAGING = 4 * -sharedRows(1);

/** Lanes that have exited have no use for their registers, so they may be overwritten. */
export function onKernel(kernel: WarpKernel, slots: readonly Slot[], plain: Operation): Operation {
  const [d, a, b = SINK, c = SINK] = slots;
  return (warp, lanes) => {
    const to = 4 * warp.at(d);
    const isWhole = lanes === warp.live;
    const done = kernel(isWhole ? to : STAGING, 4 * warp.at(a), 4 * warp.at(b), 4 * warp.at(c));
    if (!done) plain(warp, lanes);
    else if (!isWhole) simd.mergeLanes(to, STAGING, lanes);
  };
}

/** `order` lists the instruction's operands as the kernel takes them, if that differs. */
function kernel(run: WarpKernel, order?: readonly number[]): FastForm {
  return (op, plain) => {
    const slots = op.scalarSlots();
    return slots && onKernel(run, order?.map((index) => slots[index]) ?? slots, plain);
  };
}

/** For f32 sources, which the profile may flush without `.ftz`. */
function kernelByMode(keeping: FastForm, flushing?: FastForm): FastForm {
  return (op, plain) => {
    const { profile } = op;
    return (isRadeonProfile(profile) && profile.ignoreDenormal ? flushing : keeping)?.(op, plain);
  };
}

/** The keys list mnemonics, with blanks between them. */
const FORMS: Readonly<Record<string, FastForm>> = {
  'add.s32 add.u32 add.s16 add.u16': kernel(simd.add32),
  'sub.s32 sub.u32 sub.s16 sub.u16': kernel(simd.sub32),
  'mul.lo.s32 mul.lo.u32 mul.lo.s16 mul.lo.u16': kernel(simd.mul32),
  'mad.lo.s32 mad.lo.u32 mad.lo.s16 mad.lo.u16': kernel(simd.mad32),
  'and.b32 and.b16': kernel(simd.and32),
  'or.b32 or.b16': kernel(simd.or32),
  'xor.b32 xor.b16': kernel(simd.xor32),
  'not.b32 not.b16': kernel(simd.not32),
  'min.s32': kernel(simd.minS32),
  'min.u32': kernel(simd.minU32),
  'max.s32': kernel(simd.maxS32),
  'max.u32': kernel(simd.maxU32),
  'shl.b32 shl.b16': kernel(simd.shiftLeft32),
  'shr.s32': kernel(simd.shiftRightS32),
  'shr.u32 shr.b32': kernel(simd.shiftRightU32),
  'prmt.b32': kernel(simd.permuteByNibbles),

  'cvt.f32.f16': kernel(simd.f16ToF32),
  'cvt.rn.f16.f32': kernel(simd.f32ToF16),
  'cvt.rn.f16x2.f32': kernel(simd.f32PairToF16x2, [0, 2, 1]),
  'cvt.rn.satfinite.e4m3x2.f32': kernel(simd.f32PairToE4m3x2, [0, 2, 1]),
  'cvt.rn.satfinite.e4m3x2.f16x2': kernel(simd.f16x2ToE4m3x2),
  'cvt.rn.f16x2.e4m3x2': kernel(simd.e4m3x2ToF16x2),
};

function floatForms(): [string, FastForm][] {
  return (['add', 'sub', 'mul', 'fma', 'min', 'max'] as const).flatMap((opcode) => {
    const spellings = { fma: ['fma.rn'], min: ['min'], max: ['max'] }[opcode as string] ?? [
      opcode,
      `${opcode}.rn`,
    ];
    const flushing = kernel(simd[`${opcode}F32Flushing`]);
    return spellings.flatMap((spelling): [string, FastForm][] => [
      [`${spelling}.f16`, kernel(simd[`${opcode}F16`])],
      [`${spelling}.f16x2`, kernel(simd[`${opcode}F16x2`])],
      [`${spelling}.f32`, kernelByMode(kernel(simd[`${opcode}F32`]), flushing)],
      [`${spelling}.ftz.f32`, flushing],
    ]);
  });
}

export const FAST_FORMS: ReadonlyMap<string, FastForm> = new Map([
  ...Object.entries(FORMS).flatMap(([mnemonics, form]) =>
    mnemonics.split(' ').map((mnemonic): [string, FastForm] => [mnemonic, form]),
  ),
  ...floatForms(),
]);
