/**
 * Where the `zluda` profile is known to be wrong, or cannot know what LLVM makes of the code. Only
 * ZLUDA's own build can settle these. The conformance tests hold that every case in which the profile
 * differs from zoc has a doubt.
 */
import { valueFlowOf } from '../analysis/value-flow.js';
import type { InstructionForm } from '../instruction/form.js';
import type { Instruction, PtxFunction, PtxModule } from '../syntax/ast.js';
import { remembered } from '../../support/lazy.js';
import type { Target } from '../../support/target.js';
import { constancyOf, isConstant, literalBitsOf } from './constants.js';
import {
  asksOnlyUnderD4r,
  demandsOf,
  keepsHalvesUnderStock,
  kernelModes,
  type KernelModes,
} from './denormal-modes.js';
import { departureOf } from './doubtful-forms.js';
import {
  actingClassOf,
  flushRule,
  inheritsMode,
  instructionsIn,
  type FlushRule,
} from './flushing.js';
import { followResult, narrowedProductsOf, narrows } from './fused-products.js';
import { isIdentity } from './identities.js';
import { isStrictModule } from './strict-mode.js';

export interface Doubt {
  readonly message: string;
  readonly line: number;
  /** The form, or the chain that starts at `line`. */
  readonly instructions: readonly Instruction[];
  readonly isForGfx11Only?: boolean;
}

export function holdsOn({ family }: Target): (doubt: Pick<Doubt, 'isForGfx11Only'>) => boolean {
  return ({ isForGfx11Only }) => !isForGfx11Only || family === 'gfx11';
}

interface Kernel extends KernelModes {
  readonly flushes: FlushRule;
  readonly isStrict: () => boolean;
  readonly keepsHalvesUnderStock: boolean;
}

/** Gives the reason for a doubt about an instruction, to follow its mnemonic. */
type Rule = (instruction: Instruction, fn: PtxFunction, kernel: Kernel) => string | undefined;

const departures = new WeakMap<InstructionForm, string>();

const departure: Rule = ({ form }) => {
  const what = remembered(departures, form, () => departureOf(form) ?? '');
  return what ? `is a form for which ZLUDA ${what}` : undefined;
};

const fusedPairAlone: Rule = (instruction, _, kernel) =>
  asksOnlyUnderD4r(instruction) &&
  instruction.form.types[0] === 'f16x2' &&
  !kernel.keepsHalvesUnderStock
    ? "keeps subnormals under d4r's ZLUDA, and flushes them under a stock one"
    : undefined;

/** A bf16 `min` becomes a comparison and a choice, and most float atomics become loops. */
const partlyFlushed: Rule = ({ form }, _, { modes }) => {
  const { name, types, options } = form;
  const [type] = types;
  const isExtreme = (name === 'minFloat' || name === 'maxFloat') && type.startsWith('bf16');
  const isAtomic = (name === 'atom' || name === 'red') && /^b?f/.test(type);
  const follows = (isExtreme && !options.includes('NaN')) || isAtomic;
  return follows && modes[actingClassOf(type)] === 'flush'
    ? 'may flush subnormals, as the kernel does not ask to keep them throughout'
    : undefined;
};

/** There gfx12 has an instruction, which keeps subnormals in either mode. */
function addsF32Globally({ form: { name, types, spaces, vectorSize } }: Instruction): boolean {
  const isAtomic = name === 'atom' || name === 'red';
  return isAtomic && types[0] === 'f32' && vectorSize === 1 && spaces[0] === 'global';
}

/** It does not matter if whatever reads the result flushes it anyway. */
const unknownMode: Rule = (instruction, fn, { mixed }) => {
  const { form } = instruction;
  const inherits = (type: string): boolean =>
    /^b?f/.test(type) && mixed.includes(actingClassOf(type)) && inheritsMode(form, type);
  if (mixed.length === 0 || !form.types.some(inherits)) return undefined;
  const { readers } = followResult(valueFlowOf(fn), instruction);
  if (form.flushes && readers.every((reader) => reader.form.flushes)) return undefined;
  return 'runs in whichever denormal mode was set last, as the kernel asks for both';
};

const droppedFlush: Rule = (instruction, fn, { flushes, isStrict }) => {
  const { form, operands } = instruction;
  if (!demandsOf(instruction)[actingClassOf(form.types[0] ?? '')]) return undefined;
  if (!flushes(form, form.types[0]) || form.opcode === 'cvt') return undefined;
  const isSubnormal = (bits = 0n): boolean =>
    form.types[0] === 'f32' && (bits & 0x7f80_0000n) === 0n && (bits & 0x7f_ffffn) !== 0n;
  const hasSubnormal = operands.slice(1).some((each) => isSubnormal(literalBitsOf(fn, each)));
  if (!hasSubnormal && !isIdentity(instruction, fn)) return undefined;
  const { readers } = followResult(valueFlowOf(fn), instruction);
  const isFlushedLater = readers.every(
    ({ form: reader }) => demandsOf({ form: reader }).f32 && flushes(reader, 'f32'),
  );
  if ((isFlushedLater && !hasSubnormal) || isStrict()) return undefined;
  return 'has operands with which LLVM may simplify it, and so not flush';
};

/** emulator/zluda/approximations.ts folds these where their last operand is sure to be constant. */
const FOLDING = ['rcp', 'div', 'sin', 'cos', 'tanh'];

const unsureFold: Rule = ({ opcode, form, operands }, fn, { isStrict }) => {
  if (!form.approximation || !FOLDING.includes(opcode)) return undefined;
  const last = operands[operands.length - 1];
  if (constancyOf(fn, last) === 'varying') return undefined;
  if (isConstant(fn, last) && opcode !== 'tanh' && !isStrict()) return undefined;
  return 'takes a value made of constants, for which LLVM may compute other bits than the card';
};

/** LLVM sees that a bf16 has fewer digits than an f16, and overlooks that it has more range. */
const bf16AsHalf: Rule = (instruction, fn) => {
  const { opcode, form, operands } = instruction;
  if (form.types[0] !== 'f32' || !['add', 'sub', 'mul', 'div'].includes(opcode)) return undefined;
  const flow = valueFlowOf(fn);
  const widenedFrom = operands
    .slice(1)
    .filter((operand) => !isConstant(fn, operand))
    .map((operand) => {
      const writer = operand.kind === 'register' ? flow.writersOf(operand.register)[0] : undefined;
      return writer?.opcode === 'cvt' ? writer.form.types[1] : undefined;
    });
  if (!widenedFrom.includes('bf16') || widenedFrom.includes(undefined)) return undefined;
  return followResult(flow, instruction).readers.some(narrows)
    ? 'takes a bf16 and is converted to f16, and LLVM may compute all of it in f16'
    : undefined;
};

const RULES = [
  departure,
  fusedPairAlone,
  partlyFlushed,
  unknownMode,
  droppedFlush,
  unsureFold,
  bf16AsHalf,
];

function doubt(reason: string, ...instructions: readonly Instruction[]): Doubt {
  const [{ mnemonic, firstLine }] = instructions;
  return { message: `${mnemonic} ${reason}`, line: firstLine, instructions };
}

/** LLVM moves the negation to the source, and then no longer divides approximately. */
function negatedApproximations(fn: PtxFunction, { isStrict }: Kernel): Doubt[] {
  const flow = valueFlowOf(fn);
  return flow.instructions.flatMap((first) => {
    if (first.form.name !== 'divideApproximately' && first.form.name !== 'sin') return [];
    const negation = followResult(flow, first).passedOn.find(({ opcode }) => opcode === 'neg');
    return negation && !isStrict()
      ? doubt('is negated, which LLVM may rewrite', first, negation)
      : [];
  });
}

/** Whether a chain that the profile merges is seen in parts, as when a cut runs through it. */
export type SplitRule = (chain: readonly Instruction[]) => boolean;

function narrowedProducts(fn: PtxFunction, { isStrict }: Kernel, isSplit: SplitRule): Doubt[] {
  return narrowedProductsOf(fn).flatMap(({ product, conversions, isFused }) => {
    const chain = [product, ...conversions];
    if ((isFused && !isSplit(chain)) || isStrict()) return [];
    const reason = `is converted to f16 on line ${conversions[0].firstLine}, and LLVM may merge the two`;
    return doubt(reason, ...chain);
  });
}

/** @param functions An entry of the module, and all that it calls. */
export function doubtsAbout(
  module: PtxModule,
  functions: readonly PtxFunction[],
  ignoreDenormal: boolean,
  isSplit: SplitRule = () => false,
): Doubt[] {
  const instructions = instructionsIn(functions);
  const kernel: Kernel = {
    ...kernelModes(instructions, ignoreDenormal),
    flushes: flushRule(functions, ignoreDenormal),
    isStrict: () => isStrictModule(module, ignoreDenormal),
    keepsHalvesUnderStock: keepsHalvesUnderStock(instructions),
  };
  const doubts = functions.flatMap((fn) => [
    ...instructionsIn([fn]).flatMap((instruction) => {
      const reasons = RULES.flatMap((rule) => rule(instruction, fn, kernel) ?? []);
      const isForGfx11Only = addsF32Globally(instruction);
      return reasons
        .slice(0, 1)
        .map((reason) => ({ ...doubt(reason, instruction), isForGfx11Only }));
    }),
    ...negatedApproximations(fn, kernel),
    ...narrowedProducts(fn, kernel, isSplit),
  ]);
  return doubts.sort((first, second) => first.line - second.line);
}
