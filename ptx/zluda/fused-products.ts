/**
 * LLVM 22 merges an f32 `mul` or `fma` with the conversion of its result to f16, into
 * `v_fma_mixlo_f16`. That rounds once where PTX rounds twice, and adds +0 to a plain product, so
 * that an exact -0 becomes +0. A module in strict mode is left as it is.
 */
import { valueFlowOf, type ValueFlow } from '../analysis/value-flow.js';
import { accessesOf, isCopy } from '../instruction/accesses.js';
import type { Instruction, Operand, PtxFunction, PtxModule, Register } from '../syntax/ast.js';
import { remembered } from '../../support/lazy.js';
import { isConstant, literalBitsOf } from './constants.js';
import { isStrictModule } from './strict-mode.js';

/** A product whose result reaches conversions to f16. */
export interface NarrowedProduct {
  readonly product: Instruction;
  readonly conversions: readonly Instruction[];
  /** Whether the profile merges them. If not, it is unknown what LLVM does. */
  readonly isFused: boolean;
}

const lanesRegisters = new WeakMap<ValueFlow, Set<Register>>();

const ONE = 0x3f80_0000n;
/** The magnitudes 0, 1 and 2, with which LLVM makes something other than a product. */
const SIMPLIFYING_FACTORS = [0n, ONE, 0x4000_0000n];
const MAGNITUDE = 0x7fff_ffffn;

/**
 * If so, the instruction computes `fma(a, b, c)` rounded straight to f16, with +0 for the c of a
 * `mul`. Nothing but conversions to f16 reads the result.
 */
export function isFusedWithNarrowing(
  module: PtxModule,
  fn: PtxFunction,
  instruction: Instruction,
  ignoreDenormal: boolean,
): boolean {
  const isFused = asNarrowedProduct(fn, instruction)?.isFused ?? false;
  return isFused && !isStrictModule(module, ignoreDenormal);
}

/** All for which `isFusedWithNarrowing` holds. */
export function fusedProductsOf(
  module: PtxModule,
  fn: PtxFunction,
  ignoreDenormal: boolean,
): Instruction[] {
  const fused = narrowedProductsOf(fn).filter(({ isFused }) => isFused);
  if (fused.length === 0 || isStrictModule(module, ignoreDenormal)) return [];
  return fused.map(({ product }) => product);
}

/** For a module that is not in strict mode. */
export function narrowedProductsOf(fn: PtxFunction): NarrowedProduct[] {
  return valueFlowOf(fn).instructions.flatMap((each) => asNarrowedProduct(fn, each) ?? []);
}

export function narrows({ opcode, form: { types } }: Instruction): boolean {
  return opcode === 'cvt' && types[0].startsWith('f16') && types[1] === 'f32';
}

/** The last two end in a product, and a division may also be narrowed as a whole. */
function endsInProduct({ form: { name, types, flushes, saturation } }: Instruction): boolean {
  if (types[0] !== 'f32' || saturation) return false;
  const isApproximate = name === 'divideApproximately' || (name === 'approximateRcp' && !flushes);
  return name === 'multiplyFloat' || name === 'fma' || isApproximate;
}

export function changesSign({ form: { name } }: Instruction): boolean {
  return name === 'negateFloat' || name === 'absFloat';
}

function asNarrowedProduct(fn: PtxFunction, product: Instruction): NarrowedProduct | undefined {
  if (!endsInProduct(product)) return undefined;
  const flow = valueFlowOf(fn);
  const { passedOn, readers } = followResult(flow, product);
  const conversions = readers.filter(narrows);
  if (conversions.length === 0 || isComputedInF16(fn, product) || invertsSum(fn, product))
    return undefined;
  const isPlain =
    !product.form.approximation &&
    conversions.length === readers.length &&
    conversions.every(({ form }) => form.saturation !== 'satfinite') &&
    [product, ...passedOn].every((step) => isOnlyWriter(flow, step) && !changesSign(step)) &&
    !conversions.some((conversion) => takesNegation(fn, product, conversion)) &&
    conversions.every((conversion) => areInOneBlock(fn, product, conversion)) &&
    !product.operands.slice(1).some((source) => simplifies(fn, source));
  const perLane = (): Set<Register> =>
    remembered(lanesRegisters, flow, () => registersOfLanes(flow));
  // For a value that all lanes share, gfx12 may use scalar instructions instead.
  const isFused = isPlain && perLane().has(accessesOf(product).writes[0]);
  return { product, conversions, isFused };
}

/** What reads a result, through copies and changes of sign. */
export function followResult(
  flow: ValueFlow,
  start: Instruction,
): { passedOn: Instruction[]; readers: Instruction[] } {
  const carriers = new Set([start]);
  const readers = new Set<Instruction>();
  for (const carrier of carriers) {
    for (const reader of accessesOf(carrier).writes.flatMap((each) => flow.readersOf(each))) {
      const isWholeCopy =
        isCopy(reader) && reader.operands.every(({ kind }) => kind === 'register');
      (isWholeCopy || changesSign(reader) ? carriers : readers).add(reader);
    }
  }
  return { passedOn: [...carriers].slice(1), readers: [...readers] };
}

/**
 * Whether LLVM may move a negation into the product, after which a zero has the other sign. For a
 * subtraction it does so only where that costs nothing.
 */
function takesNegation(fn: PtxFunction, product: Instruction, conversion: Instruction): boolean {
  const flow = valueFlowOf(fn);
  const { passedOn, readers } = followResult(flow, conversion);
  if (passedOn.some(({ opcode }) => opcode === 'neg')) return true;
  const isFreeToNegate = (source: Operand): boolean =>
    isConstant(fn, source) ||
    (source.kind === 'register' && flow.writersOf(source.register).some(changesSign));
  const isSubtracted = readers.some(({ opcode }) => opcode === 'sub');
  return isSubtracted && product.operands.slice(1).some(isFreeToNegate);
}

function isOnlyWriter(flow: ValueFlow, instruction: Instruction): boolean {
  const { writes, kills } = accessesOf(instruction);
  return kills.length === 1 && flow.writersOf(writes[0]).length === 1;
}

/** ZLUDA makes a branch of every guard. */
function areInOneBlock(
  { statements }: PtxFunction,
  first: Instruction,
  last: Instruction,
): boolean {
  const isStraight = (statement: (typeof statements)[number]): boolean =>
    statement.kind === 'instruction'
      ? !statement.guard && !statement.form.effects.control
      : statement.kind !== 'label';
  return (
    first.index < last.index && statements.slice(first.index, last.index + 1).every(isStraight)
  );
}

/** A constant that is computed could be any of them. */
function simplifies(fn: PtxFunction, source: Operand): boolean {
  if (!isConstant(fn, source)) return false;
  const bits = literalBitsOf(fn, source);
  return bits === undefined || SIMPLIFYING_FACTORS.includes(bits & MAGNITUDE);
}

/** LLVM multiplies two widened f16 in f16, which gives the bits that PTX says. */
function isComputedInF16(fn: PtxFunction, { form, operands }: Instruction): boolean {
  const fitsF16 = (operand: Operand): boolean => {
    const bits = literalBitsOf(fn, operand);
    if (bits !== undefined) {
      const exponent = Number((bits & MAGNITUDE) >> 23n) - 127;
      return (bits & 0x1fffn) === 0n && exponent >= -14 && exponent <= 15;
    }
    if (operand.kind !== 'register') return false;
    const writers = valueFlowOf(fn).writersOf(operand.register);
    return writers.length === 1 && /^cvt(\.ftz)?\.f32\.f16$/.test(writers[0].mnemonic);
  };
  return form.name === 'multiplyFloat' && operands.slice(1).every(fitsF16);
}

/** `1 / x` is a bare reciprocal. LLVM narrows that only if x was widened, which a sum never is. */
function invertsSum(fn: PtxFunction, { form, operands }: Instruction): boolean {
  const divisor = operands.at(2);
  if (form.name !== 'divideApproximately' || divisor?.kind !== 'register') return false;
  const isSum = ({ form: { name }, operands: [, ...terms] }: Instruction): boolean =>
    name === 'addFloat' && !terms.some((term) => isConstant(fn, term));
  const writers = valueFlowOf(fn).writersOf(divisor.register);
  return literalBitsOf(fn, operands[1]) === ONE && writers.every(isSum);
}

function tellsLanesApart({ operands, form: { mma } }: Instruction): boolean {
  const source = operands.at(1);
  const isPosition = source?.kind === 'special' && /^%(tid|lane)/.test(source.name);
  return isPosition || mma !== undefined;
}

/** The registers that a thread's position or a matrix product flows into. */
function registersOfLanes(flow: ValueFlow): Set<Register> {
  const roots = flow.instructions.filter(tellsLanesApart);
  const registers = new Set(roots.flatMap((root) => accessesOf(root).writes));
  for (const register of registers) {
    for (const reader of flow.readersOf(register)) {
      for (const written of accessesOf(reader).writes) registers.add(written);
    }
  }
  return registers;
}
