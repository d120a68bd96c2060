/** Every modelled instruction. llvm-objdump has already refused those that a processor lacks. */
import { scalarAlu } from '../alu/scalar-alu.js';
import { vectorAlu } from '../alu/vector-alu.js';
import { BUFFER } from '../memory/buffer.js';
import { FLAT } from '../memory/flat.js';
import { IMAGES } from '../memory/images.js';
import { LDS } from '../memory/lds.js';
import { SCALAR_LOADS } from '../memory/scalar-loads.js';
import { derive, inClass, type CompilerTable, type Opcode, type OpcodeTable } from '../opcode.js';
import { CLOCKS } from './clocks.js';
import { VECTOR_COMPARISONS } from './comparisons.js';
import { CONTROL } from './control.js';
import { BYTE_CONVERSIONS, CONVERSIONS } from './conversions.js';
import { CROSS_LANE, LDS_PERMUTES } from './cross-lane.js';
import { DOTS } from './dots.js';
import { INTERPOLATIONS } from './interpolation.js';
import { MASKS } from './masks.js';
import { MIXED_PRECISION } from './mixed-precision.js';
import { SCALAR_MOVES, VECTOR_MOVES } from './register-moves.js';
import { SCALAR, SCALAR_TRANSCENDENTALS } from './scalar.js';
import { BARRIERS, WAITS } from './synchronisation.js';
import { VECTOR_FLOAT } from './vector-float.js';
import { VECTOR_INTEGER } from './vector-integer.js';
import { WMMA } from './wmma.js';

const VECTOR: readonly CompilerTable[] = [
  derive(SCALAR_TRANSCENDENTALS, scalarAlu),
  ...[VECTOR_INTEGER, VECTOR_FLOAT, CONVERSIONS].map((table) =>
    derive(table, (operation) => vectorAlu(operation)),
  ),
  derive(VECTOR_COMPARISONS, (operation) => vectorAlu(operation), 'v_cmp_*'),
  derive(VECTOR_COMPARISONS, (operation) => vectorAlu(operation, true), 'v_cmpx_*'),
  BYTE_CONVERSIONS,
  MIXED_PRECISION,
  INTERPOLATIONS,
  DOTS,
  CROSS_LANE,
  VECTOR_MOVES,
];

/** A list, since spreading hundreds of entries into one object slows every start. */
const TABLES: readonly OpcodeTable[] = [
  ...[derive(SCALAR, scalarAlu), MASKS, SCALAR_MOVES, CLOCKS].map((table) =>
    inClass('scalar', table),
  ),
  ...VECTOR.map((table) => inClass('vector', table)),
  inClass('wmma', WMMA),
  inClass('lds', LDS_PERMUTES),
  inClass('wait', WAITS),
  inClass('barrier', BARRIERS),
  CONTROL,
  SCALAR_LOADS,
  LDS,
  FLAT,
  BUFFER,
  IMAGES,
];

/** From gfx11's name of an instruction to gfx12's. */
const RENAMED: readonly (readonly [RegExp, string])[] = [
  [/^s_(add|sub|addk)_([iu]32)$/, 's_$1_co_$2'],
  [/^s_(add|sub)[cb]_u32$/, 's_$1_co_ci_u32'],
  [/^v_mad_([iu]64_[iu]32)$/, 'v_mad_co_$1'],
  [/_(min|max|min3|max3|med3|minmax|maxmin)((?:_rtn)?_f\d+)$/, '_$1_num$2'],
  [/^(\w+)_csub_u32$/, '$1_sub_clamp_u32'],
];

const OPCODES = new Map<string, Opcode>(TABLES.flatMap((table) => Object.entries(table)));
for (const [name, opcode] of [...OPCODES]) {
  const [pattern, replacement] = RENAMED.find(([candidate]) => candidate.test(name)) ?? [];
  if (pattern && replacement) OPCODES.set(name.replace(pattern, replacement), opcode);
}

export function opcodeFor(mnemonic: string): Opcode | undefined {
  return OPCODES.get(mnemonic);
}

/** Sorted mnemonics of gfx11 and gfx12, without `_e32`, `_e64`, `_dpp` and `v_dual_` spellings. */
export const supportedGfxInstructions: readonly string[] = [...OPCODES.keys()].sort();
