/** For each kind of instruction: its obligations beyond running, and how to see that they are met. */
import { exponentOf, powerOfTwo } from '../../emulator/numerics/rounding.js';
import type { FunctionCode } from '../../emulator/ptx/run/function-code.js';
import type { Warp } from '../../emulator/ptx/run/warp.js';
import { floatTypeOf, type FloatType } from '../../ptx/analysis/data-flow.js';
import { dependsOnInput, Origin, type OriginAnalysis } from '../../ptx/analysis/origins.js';
import type { Instruction } from '../../ptx/syntax/ast.js';
import { typeBits } from '../../ptx/syntax/types.js';
import { Obligation, SELECT_WAYS, type Obligations } from './obligations.js';
import {
  FLOAT_FORMATS,
  judgingReader,
  MOST_VALUES,
  predicateReader,
  valueReader,
  type Judge,
} from './operand-values.js';

/** Tells which obligations the `active` lanes of a warp are about to meet. */
export type Inspect = (warp: Warp, active: number) => Obligations;

/** What probes learn on the way, to guide the search for inputs. */
export interface Clues {
  /** What the original compares its data with. */
  readonly floats: Set<number>;
  readonly integers: Set<number>;
  /** By comparison of integers: its operands where they came closest in this run. */
  readonly closest: Map<Instruction, readonly [number, number]>;
}

export interface Probe {
  readonly obligations: Obligations;
  /** Undefined if the operands cannot be read, so that the obligations stay unmet. */
  readonly attach: (code: FunctionCode, clues: Clues) => Inspect | undefined;
}

const { less, equal, greater, oneLess, oneGreater, aboveRange, belowRange, tie } = Obligation;
const { zero, negativeZero, subnormal, infinity, negativeInfinity, nan } = Obligation;
const CLASSES = zero | negativeZero | subnormal | infinity | negativeInfinity | nan;

const MAX_CONSTANTS = 64;
/** An addend weighs in a sum if the other is at most this many times as large. */
const OUTWEIGHED = 4;

const firsts = new Float64Array(MOST_VALUES);
const seconds = new Float64Array(MOST_VALUES);

export function probesOf(instruction: Instruction, origins: OriginAnalysis): Probe[] {
  const { form, opcode, operands } = instruction;
  if (form.name === undefined || operands.length < form.operands.length) return [];
  const varying = [...form.operands.keys()].filter(
    (at) =>
      form.operands[at].role === 'source' && dependsOnInput(origins.influencesOn(operands[at])),
  );
  if (opcode === 'selp' || opcode === 'slct') return [selection(instruction)];
  if (varying.length === 0 || !form.effects.pure) return [];

  const isData = (at: number): boolean => (origins.sourcesOf(operands[at]) & Origin.memory) !== 0n;
  const data = varying.filter(isData);
  const classes = data.flatMap((position) => floatClasses(instruction, position));
  if (['setp', 'set', 'min', 'max'].includes(opcode)) {
    const constant = data.length > 0 ? [1, 2].find((at) => !isData(at)) : undefined;
    return [comparison(instruction, constant), ...classes];
  }
  if (['and', 'or'].includes(opcode) && form.types[0] === 'pred') return [junction(instruction)];
  if (opcode === 'cvt') return [...data.flatMap((at) => conversion(instruction, at)), ...classes];
  if (form.approximation || ['div', 'rcp', 'sqrt', 'testp'].includes(opcode)) return classes;

  const addsConstant = ['add', 'sub', 'fma', 'mad'].includes(opcode) && floatTypeOf(form.types[0]);
  const addends = operands.length === 3 ? [1, 2] : [3];
  const constant = addsConstant && data.length > 0 ? addends.find((at) => !isData(at)) : undefined;
  return constant === undefined ? [] : [sumWithConstant(instruction, constant)];
}

function selection(instruction: Instruction): Probe {
  const { selectsFirst, selectsSecond } = Obligation;
  const byPredicate = (code: FunctionCode): Inspect | undefined => {
    const test = predicateReader(code, instruction, 3);
    return (
      test &&
      ((warp, active) =>
        (active & test(warp) ? selectsFirst : 0) | (active & ~test(warp) ? selectsSecond : 0))
    );
  };
  const bySign = eachValue(instruction, 3, {
    name: 'sign',
    judge: (value) => (value >= 0 ? selectsFirst : selectsSecond),
  });
  return { obligations: SELECT_WAYS, attach: instruction.opcode === 'selp' ? byPredicate : bySign };
}

/** A port can lose one of two joined conditions, which shows only where that one decides. */
function junction(instruction: Instruction): Probe {
  const { firstDecides, secondDecides } = Obligation;
  const flip = instruction.opcode === 'and' ? -1 : 0;
  const attach = (code: FunctionCode): Inspect | undefined => {
    const [first, second] = [1, 2].map((at) => predicateReader(code, instruction, at));
    if (!first || !second) return undefined;
    return (warp, active) => {
      const [byFirst, bySecond] = [(first(warp) ^ flip) & active, (second(warp) ^ flip) & active];
      return (byFirst & ~bySecond ? firstDecides : 0) | (bySecond & ~byFirst ? secondDecides : 0);
    };
  };
  return { obligations: firstDecides | secondDecides, attach };
}

/** @param constant The position of the operand that data from memory is compared with, if any. */
function comparison(instruction: Instruction, constant: number | undefined): Probe {
  const isFloat = floatTypeOf(instruction.form.operands[1].type) !== undefined;
  const attach = (
    code: FunctionCode,
    { floats, integers, closest }: Clues,
  ): Inspect | undefined => {
    const constants = isFloat ? floats : integers;
    const [first, second] = [1, 2].map((at) => valueReader(code, instruction, at));
    if (!first || !second) return undefined;
    return (warp, active) => {
      const count = first(warp, active, firsts);
      second(warp, active, seconds);
      if (constant && constants.size < MAX_CONSTANTS) {
        constants.add(constant === 1 ? firsts[0] : seconds[0]);
      }
      const [lastA, lastB] = closest.get(instruction) ?? [0, Infinity];
      let distance = Math.abs(lastA - lastB);
      let met = 0;
      for (let index = 0; index < count; index++) {
        const a = firsts[index];
        const b = seconds[index];
        if (a === b) met |= equal;
        else if (a < b) met |= a === b - 1 ? less | oneLess : less;
        else if (a > b) met |= a === b + 1 ? greater | oneGreater : greater;
        if (isFloat || Math.abs(a - b) >= distance) continue;
        distance = Math.abs(a - b);
        closest.set(instruction, [a, b]);
      }
      return met;
    };
  };
  return { obligations: less | equal | greater | (isFloat ? 0 : oneLess | oneGreater), attach };
}

function eachValue(instruction: Instruction, position: number, judge: Judge): Probe['attach'] {
  return (code) => judgingReader(code, instruction, position, judge);
}

function floatClasses(instruction: Instruction, position: number): Probe[] {
  const type = floatTypeOf(instruction.form.operands[position].type);
  if (!type) return [];
  const leastNormal = 2 ** FLOAT_FORMATS[type].minExponent;
  const classOf = (value: number): Obligations => {
    const size = Math.abs(value);
    if (size >= leastNormal && size < Infinity) return 0;
    if (size === Infinity) return value > 0 ? infinity : negativeInfinity;
    if (size === 0) return 1 / value > 0 ? zero : negativeZero;
    return size > 0 ? subnormal : nan;
  };
  const obligations = type === 'e4m3' ? CLASSES & ~(infinity | negativeInfinity) : CLASSES;
  return [
    { obligations, attach: eachValue(instruction, position, { name: 'class', judge: classOf }) },
  ];
}

export function largestOf(type: FloatType): number {
  return type === 'f64' ? Number.MAX_VALUE : FLOAT_FORMATS[type].largestValue;
}

/** The values that a conversion to this type keeps apart from those that it clamps. */
function rangeOf({ form }: Instruction): readonly [low: number, high: number] {
  const { type } = form.operands[0];
  const float = floatTypeOf(type);
  if (float && form.saturation === 'sat') return [0, 1];
  if (float) return [form.relu ? 0 : -largestOf(float), largestOf(float)];
  const values = 2 ** (typeBits(type) ?? 32);
  return type.startsWith('s') ? [-values / 2, values / 2 - 1] : [0, values - 1];
}

function conversion(instruction: Instruction, position: number): Probe[] {
  const { form } = instruction;
  const rounds = (form.rounding ?? form.integralRounding) !== undefined;
  const [to, from] = [0, position].map((at) => floatTypeOf(form.operands[at].type));
  const narrows = from && (!to || largestOf(to) < largestOf(from) || to === 'bf16');
  const obligations =
    (narrows || form.saturation ? aboveRange | belowRange : 0) |
    (rounds && (narrows || form.integralRounding) ? tie : 0);
  if (obligations === 0) return [];

  const [low, high] = rangeOf(instruction);
  const format = to && !form.integralRounding ? FLOAT_FORMATS[to] : undefined;
  const judge = (value: number): Obligations => {
    if (value > high) return aboveRange;
    if (value < low) return belowRange;
    const unit = format ? Math.max(exponentOf(value), format.minExponent) - format.mantissaBits : 0;
    const steps = Math.abs(value) * powerOfTwo(-unit);
    return steps - Math.floor(steps) === 0.5 ? tie : 0;
  };
  return [
    {
      obligations,
      attach: eachValue(instruction, position, { name: instruction.mnemonic, judge }),
    },
  ];
}

/** An epsilon is lost in every sum until the data is small enough. */
function sumWithConstant(instruction: Instruction, constant: number): Probe {
  const { constantMatters, dataMatters } = Obligation;
  const factors = constant === 3 ? [1, 2] : [3 - constant];
  const attach = (code: FunctionCode): Inspect | undefined => {
    const [addend, first, second] = [constant, ...factors].map((at) =>
      valueReader(code, instruction, at),
    );
    if (!addend || !first) return undefined;
    return (warp, active) => {
      const count = first(warp, active, firsts);
      if (second?.(warp, active, seconds)) {
        for (let index = 0; index < count; index++) firsts[index] *= seconds[index];
      }
      addend(warp, active, seconds);
      let met = 0;
      for (let index = 0; index < count; index++) {
        const ratio = Math.abs(firsts[index] / seconds[index]);
        if (ratio > 0 && ratio <= OUTWEIGHED) met |= constantMatters;
        if (ratio < Infinity && ratio >= 1 / OUTWEIGHED) met |= dataMatters;
      }
      return met;
    };
  };
  return { obligations: constantMatters | dataMatters, attach };
}
