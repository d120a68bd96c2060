import { plain, valuesOf, written, type Form, type Operand } from '../form.js';
import { spellings } from '../spellings.js';
import { uniformBits, type Values } from '../values.js';

const INTEGERS = '{u,s}{8,16,32,64}';
const TO_FLOAT = '{.rn,.rz,.rm,.rp}';
const TO_INTEGRAL = '{.rni,.rzi,.rmi,.rpi}';

const everyFp8: Values = {
  ...uniformBits(16),
  edges: Array.from({ length: 256 }, (_, byte) => BigInt(byte | ((byte ^ 0xa5) << 8))),
};

/** The result's type is the last modifier but one. */
function conversions(patterns: string, operands: Operand[] = ['T']): Form[] {
  return spellings(patterns).flatMap((mnemonic) =>
    plain(mnemonic, operands, mnemonic.split('.').at(-2)),
  );
}

/** ptxas refuses `.sat` where the result holds every value of the source. */
function canOverflow(mnemonic: string): boolean {
  const [to, from] = mnemonic.split('.').slice(-2);
  const [toBits, fromBits] = [to, from].map((type) => Number(type.slice(1)));
  if (to[0] === from[0]) return toBits < fromBits;
  return from[0] === 's' || toBits <= fromBits;
}

function withIntegers(): Form[] {
  const saturating = spellings(`cvt.sat.${INTEGERS}.${INTEGERS}`).filter(canOverflow);
  return [
    ...conversions(`cvt.${INTEGERS}.${INTEGERS} ${saturating.join(' ')}`),
    ...conversions(`cvt${TO_FLOAT}.{f16,f32,f64}.${INTEGERS} cvt${TO_FLOAT}.bf16.{u,s}{16,32,64}`),
    ...conversions('cvt.rn.sat.{f16,f32,f64}.{u32,s32,s64} cvt.rn.ftz.f32.s32'),
    ...conversions(
      `cvt${TO_INTEGRAL}.${INTEGERS}.{f16,f32,f64} cvt${TO_INTEGRAL}.ftz.${INTEGERS}.f32`,
    ),
    ...conversions(`cvt${TO_INTEGRAL}.{u,s}{16,32,64}.bf16 cvt.rzi.sat.${INTEGERS}.{f16,f32,f64}`),
    // A register wider than the result's type is filled by extending it.
    ...written('cvt.{u,s}{8,16}.{u32,s32} cvt.rzi.{u,s}{8,16}.f32', '%d0, %a0', ['T'], ['b32']),
    ...plain('cvt.pack.sat.{u,s}16.s32', ['T', 'T']),
    ...plain('cvt.pack.sat.{u,s}{2,4,8}.s32.b32', ['T', 'T', 'T']),
  ];
}

function betweenFloats(): Form[] {
  const pair = [valuesOf('f32'), valuesOf('f32')];
  const narrowPairs = `
    cvt{.rn,.rz}{,.relu}{,.satfinite}.{f16x2,bf16x2}.f32 cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f32`;
  return [
    ...conversions(`
      cvt${TO_FLOAT}{,.ftz}{,.sat}.{f16.f32,f32.f64} cvt${TO_FLOAT}{,.sat}.f16.f64
      cvt${TO_FLOAT}{,.ftz}.bf16.f32 cvt${TO_FLOAT}.{bf16.f64,bf16.f16,f16.bf16}
      cvt{,.ftz}{,.sat}.{f32.f16,f64.f32} cvt{,.sat}.f64.f16 cvt{,.ftz}.f32.bf16 cvt.f64.bf16
      cvt{,.rni,.rzi,.rmi,.rpi}{{,.ftz}{,.sat}.f32.f32,{,.sat}.{f16.f16,f64.f64},.bf16.bf16}
      cvt{.rn,.rz}{.relu,.satfinite,.relu.satfinite}.{f16,bf16}.f32
      cvt.rna{,.satfinite}.tf32.f32 cvt{.rn,.rz}{,.relu}.tf32.f32
      cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f16x2`),
    ...conversions('cvt.rn{,.relu}.f16x2.{e4m3x2,e5m2x2}', [everyFp8]),
    ...conversions(narrowPairs, pair),
    // With one operand twice, a pair conversion meets every rounding boundary.
    ...spellings(narrowPairs).flatMap((mnemonic) =>
      written(mnemonic, '%d0, %a0, %a0', ['T'], mnemonic.split('.').slice(-2, -1)),
    ),
  ];
}

export function convertForms(): Form[] {
  return [...withIntegers(), ...betweenFloats()];
}
