import type { WmmaAccumulator, WmmaForm, WmmaInput } from '../../numerics/matrix/wmma-form.js';
import { operandHalvesAgree, wmmaFor } from '../../numerics/matrix/wmma.js';
import { routineCall } from '../../simd/routine-calls.js';
import { simd } from '../../simd/routines.js';
import { BF16, F16, F32, I32, type Kind } from '../alu/kinds.js';
import { arrangeAction, fillAction, offsetOf, UNCHANGED, type Arrangement } from '../alu/rows.js';
import { constantWords } from '../alu/uniform-sources.js';
import { joinHalves } from '../../numerics/bits.js';
import type { Instruction } from '../instruction.js';
import type { Compiler, CompilerTable } from '../opcode.js';
import { Vgpr } from '../registers.js';
import { sequence, withCalls, type Action } from '../action.js';

/** Signed or not, as `neg_lo` says. */
type Input = Exclude<WmmaInput, 's8' | 'u8' | 's4' | 'u4'> | 'iu8' | 'iu4';

const ACCUMULATOR_KINDS: Readonly<Record<WmmaAccumulator, Kind>> = {
  f32: F32,
  f16: F16,
  bf16: BF16,
  s32: I32,
};
const REGISTERS_PER_MATRIX = 8;
const LOW_SIGN = 1 << 15;
const HIGH_SIGN = 1 << 31;

interface Negation {
  readonly low: boolean;
  readonly high: boolean;
}

function inputOf(input: Input, { low }: Negation): WmmaInput {
  if (input === 'iu8') return low ? 's8' : 'u8';
  if (input === 'iu4') return low ? 's4' : 'u4';
  return input;
}

/** On A and B, `neg_lo` and `neg_hi` negate the low and the high halves. */
function factorChange(
  instruction: Instruction,
  input: Input,
  { low, high }: Negation,
): Arrangement {
  const isFloat16 = input === 'f16' || input === 'bf16';
  if (!isFloat16 && (high || (low && !input.startsWith('iu')))) {
    throw instruction.unsupported('negating these factors');
  }
  if (!isFloat16 || (!low && !high)) return UNCHANGED;
  return { ...UNCHANGED, xor: (low ? LOW_SIGN : 0) | (high ? HIGH_SIGN : 0) };
}

/** On C, `neg_hi` takes the absolute value and `neg_lo` negates. The FP8 forms ignore both. */
function accumulatorChange(
  instruction: Instruction,
  input: Input,
  kind: Kind,
  { low, high }: Negation,
): Arrangement {
  if ((!low && !high) || input === 'e4m3' || input === 'e5m2') return UNCHANGED;
  if (!kind.format) throw instruction.unsupported('negating an integer accumulator');
  const signs = kind.bits === 16 ? LOW_SIGN | HIGH_SIGN : HIGH_SIGN;
  return { ...UNCHANGED, and: high ? ~signs : -1, xor: low ? signs : 0 };
}

/** Appends the actions that prepare matrix `index`, and returns its first register. */
function stageMatrix(
  instruction: Instruction,
  actions: Action[],
  index: number,
  change: Arrangement,
  constantKind?: Kind,
): number {
  const operand = instruction.operands[1 + index];
  const staging = Vgpr.matrices + REGISTERS_PER_MATRIX * index;
  let first = staging;
  let { count } = instruction.vgpr(0);
  if (constantKind && 'value' in operand) {
    const [word] = constantWords(instruction, operand, constantKind);
    const repeated = constantKind.bits === 16 ? joinHalves(word, word) : word;
    for (let each = 0; each < count; each++) {
      actions.push(fillAction(staging + each, repeated));
    }
  } else {
    ({ index: first, count } = instruction.vgpr(1 + index));
  }
  if (change === UNCHANGED) return first;
  for (let each = 0; each < count; each++) {
    actions.push(arrangeAction(staging + each, (first + each) * instruction.registerBytes, change));
  }
  return staging;
}

function checkLanes({ site: { location } }: Instruction): Action {
  const action: Action = ({ allActive, context }) => {
    if (allActive) return;
    context.report('wmma-partial-exec', 'runs a WMMA with some lanes inactive', location);
  };
  return withCalls(action, (calls) => {
    if (!calls.allActive) calls.plainly(action);
  });
}

function checkHalves(instruction: Instruction, position: number, name: string): Action {
  const { waveSize, location } = instruction.site;
  const { index, count } = instruction.vgpr(position);
  const action: Action = (wave) => {
    if (operandHalvesAgree(offsetOf(wave, index), count, waveSize)) return;
    const what = `runs a WMMA whose ${name} does not repeat lanes 0-15 in the other lanes, as gfx11 needs`;
    wave.context.report('wmma-unequal-halves', what, location);
  };
  return withCalls(action, (calls) => {
    const operand = calls.vector(index, 0);
    calls.call(routineCall(simd.operandHalvesAgree, operand, -count, -waveSize), action);
  });
}

/** These report what the hardware leaves undefined. */
function checksOf(instruction: Instruction): Action[] {
  const lanes = checkLanes(instruction);
  if (instruction.site.family !== 'gfx11') return [lanes];
  return [lanes, checkHalves(instruction, 1, 'A'), checkHalves(instruction, 2, 'B')];
}

function takeHighHalf(instruction: Instruction): boolean {
  const [a, b, c] = instruction.takeList('op_sel') ?? [];
  if (a || b) throw instruction.unsupported('op_sel on a factor');
  return c === 1;
}

function wmma(
  accumulator: WmmaAccumulator,
  a: Input,
  b: Input = a,
  k: WmmaForm['k'] = 16,
): Compiler {
  return (instruction) => {
    const { family, waveSize, mode } = instruction.site;
    const kind = ACCUMULATOR_KINDS[accumulator];
    const lows = instruction.takeList('neg_lo');
    const highs = instruction.takeList('neg_hi');
    const [ofA, ofB, ofC] = [0, 1, 2].map((i) => ({
      low: lows?.[i] === 1,
      high: highs?.[i] === 1,
    }));
    // On gfx11, 16-bit sums take one half of each register.
    const keepsHalves = kind.bits === 16 && family === 'gfx11';
    const half = keepsHalves && takeHighHalf(instruction) ? 'high' : 'low';
    const multiply = wmmaFor({
      family,
      waveSize,
      k,
      a: inputOf(a, ofA),
      b: inputOf(b, ofB),
      accumulator,
      highHalf: half === 'high',
      clamp: accumulator === 's32' && instruction.takeFlag('clamp'),
      saturates: accumulator === 'f16' && mode.saturatesF16,
    });

    const actions = checksOf(instruction);
    const [dAt, aAt, bAt, cAt] = [
      instruction.vectorDestination(keepsHalves ? { half } : undefined).index,
      stageMatrix(instruction, actions, 0, factorChange(instruction, a, ofA)),
      stageMatrix(instruction, actions, 1, factorChange(instruction, b, ofB)),
      stageMatrix(instruction, actions, 2, accumulatorChange(instruction, a, kind, ofC), kind),
    ].map((register) => register * instruction.registerBytes);
    const product: Action = ({ vgprs }) =>
      multiply(vgprs + dAt, vgprs + aAt, vgprs + bAt, vgprs + cAt);
    const { asCall } = multiply;
    if (asCall) product.write = (calls) => calls.call(asCall(dAt, aAt, bAt, cAt), product);
    return sequence([...actions, product]);
  };
}

export const WMMA: CompilerTable = {
  v_wmma_f32_16x16x16_f16: wmma('f32', 'f16'),
  v_wmma_f32_16x16x16_bf16: wmma('f32', 'bf16'),
  v_wmma_f16_16x16x16_f16: wmma('f16', 'f16'),
  v_wmma_bf16_16x16x16_bf16: wmma('bf16', 'bf16'),
  v_wmma_i32_16x16x16_iu8: wmma('s32', 'iu8'),
  v_wmma_i32_16x16x16_iu4: wmma('s32', 'iu4'),
  v_wmma_i32_16x16x32_iu4: wmma('s32', 'iu4', 'iu4', 32),
  v_wmma_f32_16x16x16_fp8_fp8: wmma('f32', 'e4m3', 'e4m3'),
  v_wmma_f32_16x16x16_fp8_bf8: wmma('f32', 'e4m3', 'e5m2'),
  v_wmma_f32_16x16x16_bf8_fp8: wmma('f32', 'e5m2', 'e4m3'),
  v_wmma_f32_16x16x16_bf8_bf8: wmma('f32', 'e5m2', 'e5m2'),
};
