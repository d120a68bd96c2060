/** The parameters and indices that the replaced code depends on. */
import { POINTER_BYTES, type Launch } from '../../emulator/machine/launch.js';
import { floatTypeOf, type DataFlow } from '../../ptx/analysis/data-flow.js';
import {
  Origin,
  originOfSpecial,
  type LoadedField,
  type Origins,
} from '../../ptx/analysis/origins.js';
import { findParameterUse } from '../../ptx/analysis/parameter-fields.js';
import { referencesOf } from '../../ptx/analysis/references.js';
import { valueFlowOf, type ValueFlow } from '../../ptx/analysis/value-flow.js';
import type { Instruction, PtxFunction } from '../../ptx/syntax/ast.js';
import type { ParameterLimits } from '../../splicer/recipe/input-limits.js';
import { badInput } from '../../support/errors.js';
import type { CoveredFunction } from '../coverage/coverage.js';
import { bytesOf, isElementType } from '../inputs/fills.js';
import { valueOf, type Scalar } from './scalars.js';

const STEERING_OPCODES = ['setp', 'set', 'div', 'rem', 'shfl', 'brx'];

export interface Dependencies {
  /** All that the replaced code reads, or that decides what it reads. */
  readonly origins: Origins;
  readonly scalars: readonly Scalar[];
  /** Parameters that hold an address, be it null. */
  readonly pointers: readonly Pick<Scalar, 'offset' | 'origin' | 'limits'>[];
}

export function dependenciesOf(
  entry: CoveredFunction,
  flow: DataFlow,
  launches: readonly Launch[],
  limitsByOffset: ParameterLimits,
): Dependencies {
  rejectStrayLimits(entry.definition, limitsByOffset);
  let origins = referencesOf(entry.definition).functions.reduce(
    (all, fn) => all | indicesReadBy(fn),
    0n,
  );
  for (const { guard, operands } of entry.instructions) {
    for (const operand of guard ? [guard, ...operands] : operands) {
      origins |= entry.origins.influencesOn(operand);
    }
  }
  const values = valueFlowOf(entry.definition);
  const bounds = boundsByAxis(entry, values.instructions);
  const steering = steeringOrigins(entry, values.instructions);
  const scalars: Scalar[] = [];
  const pointers: Dependencies['pointers'][number][] = [];
  for (const field of entry.origins.fields.filter(({ origin }) => origin & origins)) {
    const { offset, size, origin, registers } = field;
    const overlaps = ({ argumentOffset }: { argumentOffset: number }): boolean =>
      offset < argumentOffset + POINTER_BYTES && argumentOffset < offset + size;
    if (launches.some(({ images }) => images.some(overlaps))) continue;
    const users = registers.flatMap((register) => values.readersOf(register));
    if (launches.some((launch) => launch.pointers.some(overlaps)) || isPointer(field, users)) {
      if (size === POINTER_BYTES) pointers.push({ offset, origin, limits: limitsByOffset[offset] });
      continue;
    }
    for (const part of partsOf(field, values, flow)) {
      if (scalars.some((each) => each.offset === part.offset && each.type === part.type)) continue;
      const axes = floatTypeOf(part.type) ? [] : [0, 1, 2].filter((axis) => bounds[axis] & origin);
      const staysBoolean =
        size === 1 && launches.every(({ args }) => args[offset] <= 1) && users.every(isTruthTest);
      const limits = limitsByOffset[part.offset] ?? (staysBoolean ? [0, 1] : undefined);
      const isOperand = !(origin & steering);
      scalars.push({ ...part, origin, limits, bounds: axes, isOperand });
    }
  }
  return { origins, scalars: scalars.sort((a, b) => a.offset - b.offset), pointers };
}

/** A mistyped offset would silently limit nothing. A field's upper half may be a scalar of its own. */
function rejectStrayLimits(entry: PtxFunction, limits: ParameterLimits): void {
  const { blockSize, fields } = findParameterUse(entry);
  for (const offset of Object.keys(limits).map(Number)) {
    const around = fields.filter(
      (field) => field.offset <= offset && offset < field.offset + field.size,
    );
    const startsPart = around.some((field) => (offset - field.offset) % (field.size / 2) === 0);
    if (offset < blockSize && (around.length === 0 || startsPart)) continue;
    const offsets = [...new Set(fields.map((field) => field.offset))].join(', ');
    throw badInput(
      'bad-recipe',
      `\`parameters\` names offset ${offset}, where no parameter of ${entry.name} starts`,
      {
        hint: `The kernel loads those at ${offsets}.`,
      },
    );
  }
}

/** A callee's results count as memory, which hides the indices that it reads. */
function indicesReadBy(fn: PtxFunction): Origins {
  const operands = valueFlowOf(fn).instructions.flatMap((each) => each.operands);
  return operands.reduce((all, operand) => all | originOfSpecial(operand), 0n);
}

/** A byte that is only tested like this may be a `bool`, which must hold 0 or 1. */
function isTruthTest({ opcode, operands }: Instruction): boolean {
  const constant = operands.at(2);
  if (constant?.kind !== 'integer') return false;
  return opcode === 'setp' ? constant.value === 0n : opcode === 'and' && constant.value === 1n;
}

/** All that becomes an address, a comparison, a divisor or a shift, or is handed to other code. */
function steeringOrigins({ origins }: CoveredFunction, all: readonly Instruction[]): Origins {
  let steering = 0n;
  for (const { opcode, operands, form } of all) {
    const isFloat = floatTypeOf(form.types.at(-1)) !== undefined;
    const passesOn = form.effects.writes.some((space) => space !== 'global' && space !== 'generic');
    const usesAll = passesOn || (!isFloat && STEERING_OPCODES.includes(opcode));
    operands.forEach((operand, position) => {
      const isShift = (opcode === 'shl' || opcode === 'shr') && position === 2;
      const isAddress = form.operands.at(position)?.role === 'address';
      if (usesAll || isShift || isAddress) steering |= origins.influencesOn(operand);
    });
  }
  return steering;
}

/** Keeps the scalars that bound the grid from growing past what the grid covers. */
export function withinGivenGrids(all: Dependencies, launches: readonly Launch[]): Dependencies {
  const limited = (scalar: Scalar): Scalar => {
    const max = Math.min(...launches.map(({ args }) => valueOf(scalar, args)));
    return scalar.bounds.length > 0 && !scalar.limits ? { ...scalar, limits: { max } } : scalar;
  };
  return { ...all, scalars: all.scalars.map(limited) };
}

/** For a pointer that every launch leaves null. */
function isPointer({ size }: LoadedField, users: readonly Instruction[]): boolean {
  const takesAddress = ({ opcode, form }: Instruction): boolean =>
    opcode === 'cvta' || form.effects.reads.length > 0;
  return size === POINTER_BYTES && users.some(takesAddress);
}

/** A compiler may load two narrow fields as one word, and take that apart. */
export function partsOf(
  { offset, size, type, registers }: LoadedField,
  values: ValueFlow,
  flow: DataFlow,
): Pick<Scalar, 'offset' | 'type'>[] {
  const users = registers.flatMap((register) => values.readersOf(register));
  const [used] = registers.flatMap(
    (register) => flow.usedFloatType(values.writersOf(register)[0], [register]) ?? [],
  );
  const float = floatTypeOf(type) ?? floatTypeOf(used);
  const unpacks = users.some(
    ({ opcode, operands }) => opcode === 'mov' && operands[0].kind === 'vector',
  );
  const halves = unpacks && size > 1 ? size / 2 : size;
  const partSize = float ? Math.min(bytesOf(float), size) : halves;
  const partType = float && bytesOf(float) === partSize ? float : `s${8 * partSize}`;
  if (!isElementType(partType)) return [];
  return Array.from({ length: size / partSize }, (_, index) => ({
    offset: offset + index * partSize,
    type: partType,
  }));
}

/** By axis, what stands opposite the block index in some comparison. */
function boundsByAxis({ origins }: CoveredFunction, all: readonly Instruction[]): Origins[] {
  const anyBlock = Origin.blockIndex.reduce((a, b) => a | b, 0n);
  const bounds = [0n, 0n, 0n];
  for (const { opcode, operands } of all) {
    if (!['setp', 'min', 'max'].includes(opcode) || operands.length < 3) continue;
    const sides = [operands[1], operands[2]].map((operand) => origins.sourcesOf(operand));
    for (const [position, bound] of [sides, sides.toReversed()]) {
      Origin.blockIndex.forEach((index, axis) => {
        if (position & index && !(bound & anyBlock)) bounds[axis] |= bound;
      });
    }
  }
  return bounds;
}
