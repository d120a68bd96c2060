/** Proposes other parameters, grids and blocks for a launch. */
import { floatTypeOf } from '../../ptx/analysis/data-flow.js';
import { valueFlowOf } from '../../ptx/analysis/value-flow.js';
import { Origin, type Origins } from '../../ptx/analysis/origins.js';
import { accessesOf } from '../../ptx/instruction/accesses.js';
import type { Instruction, PtxFunction } from '../../ptx/syntax/ast.js';
import type { Recipe } from '../../splicer/recipe/recipe.js';
import type { Site } from '../coverage/coverage.js';
import type { Jump } from '../coverage/required.js';
import type { Dependencies } from './dependencies.js';
import type { Derivation } from './derivation.js';
import { otherValues, valueOf, type Direction, type Scalar } from './scalars.js';
import type { Candidate, Selection } from './selection.js';
import { withLargerFrame, withMoreWarps, withPointerToggled, withScalar } from './shapes.js';
import { sum } from './trials.js';
import { LANDMARKS } from './values.js';

/** How many times its blocks a frame of real size may have. The first that fits in memory is taken. */
const FRAME_GROWTHS = [4096, 1024, 256, 64, 49, 36, 16, 4];
const FALLBACK_GROWTHS = [256, 16, 2];
/** A launch that writes this far into a buffer already overflows a 16-bit index of words. */
const REAL_OUTPUT_BYTES = 4 * 2 ** 16;

const LEAST_WORK = 0.5;
const WORD = 2 ** 32;

export class ShapeSearch {
  /** Those along which the replaced code reads the block's index, and the grid may grow. */
  private readonly axes: readonly number[];

  constructor(
    private readonly selection: Selection,
    private readonly dependencies: Dependencies,
    private readonly fixed: Recipe['fixed'],
  ) {
    const isRead = (axis: number): boolean =>
      (dependencies.origins & Origin.blockIndex[axis]) !== 0n;
    this.axes = fixed.includes('grid') ? [] : [0, 1, 2].filter(isRead);
  }

  /** One scalar moved, by the first step that the original takes. */
  moveOne(parent: Candidate, scalar: Scalar, direction: Direction): Candidate | undefined {
    const moves = this.moves(parent.derivation, scalar, direction);
    return this.selection.first(moves, (moved) => stillWorks(moved, parent));
  }

  /** All scalars moved at once, as far as the original allows, which costs a check only one launch. */
  moveAll(parent: Candidate, direction: Direction): Candidate | undefined {
    const { scalars } = this.dependencies;
    const atOnce = scalars.reduce(
      (latest, scalar) => this.moves(latest, scalar, direction).at(0) ?? latest,
      parent.derivation,
    );
    if (atOnce === parent.derivation) return undefined;
    const accepted = this.selection.first([atOnce], (moved) => stillWorks(moved, parent));
    if (accepted) return accepted;

    let latest = parent;
    for (const scalar of scalars) latest = this.moveOne(latest, scalar, direction) ?? latest;
    return latest === parent ? undefined : latest;
  }

  /**
   * Each value that the recipe lists for a parameter, and the ends of each range that it gives. A
   * value that does not suit the first start's other parameters is tried with those of the rest.
   */
  keepStatedValues(starts: readonly Candidate[]): void {
    for (const scalar of this.dependencies.scalars) {
      const { limits = 'fixed' } = scalar;
      if (limits === 'fixed') continue;
      const values = Array.isArray(limits) ? limits : [limits.min ?? [], limits.max ?? []].flat();
      for (const value of values) {
        if (valueOf(scalar, starts[0].derivation.shape.args) === value) continue;
        const derivations = starts.flatMap(({ derivation }) =>
          withScalar(derivation, scalar, value),
        );
        this.selection.first(derivations, (taken) => this.selection.keep(taken));
      }
    }
  }

  /**
   * A few blocks of a frame so large that a narrow index overflows. Returns false if the launch
   * calls for one, the recipe allows one, and the original takes none.
   */
  keepRealFrame({ derivation, trial }: Candidate): boolean {
    if (this.axes.length === 0) return true;
    // Where the far block has much less to do than any given one, the grid stands for something else.
    const least = LEAST_WORK * Math.min(...trial.instructions);
    const keeps = (frame: Candidate): boolean =>
      Math.min(...frame.trial.instructions) >= least && this.selection.keepIfAffordable(frame);
    if (this.selection.first(this.largerFrames(derivation), keeps)) return true;
    const isLimited = this.dependencies.scalars.some(
      ({ bounds, limits }) => bounds.length > 0 && hasUpperLimit(limits),
    );
    return isLimited || trial.outputs.some(({ end }) => end > REAL_OUTPUT_BYTES);
  }

  moreBlocks({ derivation }: Candidate, axis: number): Derivation[] {
    if (!this.axes.includes(axis)) return [];
    const { scalars } = this.dependencies;
    const alike = [scalars, []].flatMap((bounds) =>
      [3, 2].flatMap((factor) => withLargerFrame(derivation, [axis], factor, bounds)),
    );
    // A frame that fills little of its blocks must grow more than the grid, to reach into new ones.
    const fuller = [4, 8, 16].flatMap((times) =>
      withLargerFrame(derivation, [axis], 2, scalars, times),
    );
    return [...alike, ...fuller];
  }

  /** The added warps must write something of their own, or the kernel was not made for them. */
  moreWarps({ derivation, trial }: Candidate, maxThreads: number): Candidate | undefined {
    const readsThread = (this.dependencies.origins & Origin.threadIndex) !== 0n;
    if (!readsThread || this.fixed.includes('block')) return undefined;
    const bytesPerBlock = ({ outputs, instructions }: Candidate['trial']): number =>
      sum(outputs.map(({ start, end }) => end - start)) / instructions.length;
    const writesMore = (wider: Candidate): boolean =>
      bytesPerBlock(wider.trial) > bytesPerBlock(trial);
    return this.selection.first(
      withMoreWarps(derivation, maxThreads, this.dependencies.scalars),
      writesMore,
    );
  }

  /** Changes that may turn an instruction's conditions, which have `ownOrigins`, another way. */
  toTurn(
    parent: Candidate,
    { instruction, definition }: Site,
    ownOrigins: Origins,
    isRequired: boolean,
  ): Derivation[] {
    // A callee's arguments may come from anything that the entry reads.
    const origins = definition.kind === 'entry' ? ownOrigins : this.dependencies.origins;
    const { derivation, trial } = parent;
    const { scalars, pointers } = this.dependencies;
    const operands = [...comparisonsBehind(instruction, definition)].flatMap((comparison) => {
      const closest = trial.closest.get(comparison);
      return closest ? [closest] : [];
    });
    const byScalars = scalars
      .filter(({ origin }) => origin & origins)
      .flatMap((scalar) =>
        valuesToAsk(scalar, valueOf(scalar, derivation.shape.args), operands, isRequired).flatMap(
          (value) => withScalar(derivation, scalar, value),
        ),
      );
    const byPointers = pointers
      .filter(({ origin, limits }) => origin & origins && limits === undefined)
      .flatMap(({ offset }) => withPointerToggled(derivation, offset));
    const byGrid = this.axes
      .filter((axis) => origins & (Origin.blockIndex[axis] | Origin.gridSize))
      .flatMap((axis) => this.moreBlocks(parent, axis));
    return [...byPointers, ...byScalars, ...byGrid];
  }

  /** Changes that may send a `brx` to another of its targets. Its index is mostly a scalar, less a constant. */
  toJump({ derivation }: Candidate, { origins, targets }: Jump): Derivation[] {
    const steps = Array.from({ length: targets }, (_, step) => step);
    return this.dependencies.scalars
      .filter(({ origin }) => origin & origins)
      .flatMap((scalar) => {
        const value = valueOf(scalar, derivation.shape.args);
        const near = steps.flatMap((step) => [value + step, value - step]);
        return [...new Set([...steps, ...near])].flatMap((each) =>
          withScalar(derivation, scalar, each),
        );
      });
  }

  /** The same blocks and data, with each landmark in each float parameter among `origins`. */
  withLandmarks(derivation: Derivation, origins: Origins): Derivation[] {
    return this.dependencies.scalars
      .filter(({ origin, type }) => origin & origins && floatTypeOf(type))
      .flatMap((scalar) => LANDMARKS.flatMap((value) => withScalar(derivation, scalar, value)))
      .map((changed) => ({ ...changed, blocks: derivation.blocks }));
  }

  /** All axes grown alike, with their bounds. Failing that, each axis alone, and by ever less. */
  private *largerFrames(derivation: Derivation): Iterable<Derivation> {
    const { axes, dependencies } = this;
    const { scalars } = dependencies;
    const factors = FRAME_GROWTHS.map((growth) => Math.round(growth ** (1 / axes.length)));
    for (const factor of new Set(factors))
      yield* withLargerFrame(derivation, axes, factor, scalars);
    for (const factor of FALLBACK_GROWTHS) {
      for (const axis of axes) {
        yield* withLargerFrame(derivation, [axis], factor, []);
        for (const fuller of [1, 4, 16]) {
          yield* withLargerFrame(derivation, [axis], factor, scalars, fuller * factor);
        }
      }
    }
  }

  private moves(derivation: Derivation, scalar: Scalar, direction: Direction): Derivation[] {
    const turn = this.dependencies.scalars.indexOf(scalar);
    const values = otherValues(scalar, valueOf(scalar, derivation.shape.args), direction, turn);
    return values.flatMap((value) => withScalar(derivation, scalar, value));
  }
}

function hasUpperLimit(limits: Scalar['limits']): boolean {
  return limits === 'fixed' || Array.isArray(limits) || limits?.max !== undefined;
}

/** The instruction itself, and all that its predicates are made from. */
function comparisonsBehind(instruction: Instruction, fn: PtxFunction): Set<Instruction> {
  const found = new Set([instruction]);
  for (const each of found) {
    for (const register of accessesOf(each).reads.filter(({ type }) => type === 'pred')) {
      for (const writer of valueFlowOf(fn).writersOf(register)) found.add(writer);
    }
  }
  return found;
}

/** A launch whose threads all leave at once would hide what else was changed. */
function stillWorks(moved: Candidate, parent: Candidate): boolean {
  return moved.trial.outputs.length > 0 || parent.trial.outputs.length === 0;
}

/** Steps that would close the gap between compared operands, the operands themselves, and guesses. */
function valuesToAsk(
  scalar: Scalar,
  value: number,
  operands: readonly (readonly [number, number])[],
  isRequired: boolean,
): number[] {
  const asked = operands.flatMap(([first, second]) => {
    // An unsigned test of a range, such as `x - 100 < 24`, wraps around below it.
    const distance = Math.abs(first - second);
    const gap = distance < WORD ? Math.min(distance, WORD - distance) : distance;
    const steps = [gap, gap + 1, gap - 1].flatMap((step) => [value + step, value - step]);
    return [...steps, second, second + 1, second - 1, first];
  });
  const near = (['up', 'down'] as const).flatMap((way) => otherValues(scalar, value, way, 1));
  const far = [2, 1 / 2, 4, 1 / 4, 16].map((factor) => Math.ceil(factor * value));
  // A negative size means nothing to most kernels, so it comes last, and only where a required
  // way compares the scalar itself.
  const all = [...new Set([...asked, ...far, ...near, 1, 0, -1, value + WORD])];
  const isUsual = (each: number): boolean => each >= 0 || value < 0;
  const testsSign = isRequired && operands.some((pair) => pair.includes(value));
  const unusual = testsSign ? all.filter((each) => !isUsual(each)) : [];
  const landmarks = isRequired && floatTypeOf(scalar.type) ? LANDMARKS : [];
  return [...all.filter(isUsual), ...unusual, ...landmarks];
}
