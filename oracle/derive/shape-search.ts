/** Proposes other parameters, grids and blocks for a launch. */
import { valueFlowOf } from '../../ptx/analysis/value-flow.js';
import { Origin, type Origins } from '../../ptx/analysis/origins.js';
import { accessesOf } from '../../ptx/instruction/accesses.js';
import type { Instruction, PtxFunction } from '../../ptx/syntax/ast.js';
import type { Recipe } from '../../splicer/recipe/recipe.js';
import type { Site } from '../coverage/coverage.js';
import type { Dependencies } from './dependencies.js';
import type { Derivation } from './derivation.js';
import { otherValues, valueOf, type Direction, type Scalar } from './scalars.js';
import type { Candidate, Selection } from './selection.js';
import { withLargerFrame, withMoreWarps, withPointerToggled, withScalar } from './shapes.js';
import { sum } from './trials.js';

/** How many times its blocks a frame of real size may have. The first that fits in memory is taken. */
const FRAME_GROWTHS = [4096, 1024, 256, 64, 49, 36, 16, 4];

const LEAST_WORK = 0.5;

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

  /** Each value that the recipe lists for a parameter, and the ends of each range that it gives. */
  statedValues({ derivation }: Candidate): Derivation[] {
    return this.dependencies.scalars.flatMap((scalar) => {
      const { limits = 'fixed' } = scalar;
      if (limits === 'fixed') return [];
      const values = Array.isArray(limits) ? limits : [limits.min ?? [], limits.max ?? []].flat();
      return values.flatMap((value) => withScalar(derivation, scalar, value));
    });
  }

  /** A few blocks of a frame so large that a narrow index overflows. */
  realFrame({ derivation, trial }: Candidate): Candidate | undefined {
    const { axes, dependencies } = this;
    if (axes.length === 0) return undefined;
    const factors = FRAME_GROWTHS.map((growth) => Math.round(growth ** (1 / axes.length)));
    const frames = [...new Set(factors)].flatMap((factor) =>
      withLargerFrame(derivation, axes, factor, dependencies.scalars),
    );
    // Where the far block has much less to do than any given one, the grid stands for something else.
    const least = LEAST_WORK * Math.min(...trial.instructions);
    return this.selection.first(frames, (frame) => Math.min(...frame.trial.instructions) >= least);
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

  private moves(derivation: Derivation, scalar: Scalar, direction: Direction): Derivation[] {
    const turn = this.dependencies.scalars.indexOf(scalar);
    const values = otherValues(scalar, valueOf(scalar, derivation.shape.args), direction, turn);
    return values.flatMap((value) => withScalar(derivation, scalar, value));
  }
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
    const gap = Math.abs(first - second);
    const steps = [gap, gap + 1, gap - 1].flatMap((step) => [value + step, value - step]);
    return [...steps, second, second + 1, second - 1, first];
  });
  const near = (['up', 'down'] as const).flatMap((way) => otherValues(scalar, value, way, 1));
  const far = [2, 1 / 2, 4, 1 / 4, 16].map((factor) => Math.ceil(factor * value));
  // A negative size means nothing to most kernels, so it comes last, and only where a required
  // way compares the scalar itself.
  const all = [...new Set([...asked, ...far, ...near, 1, 0, value + 2 ** 32])];
  const isUsual = (each: number): boolean => each >= 0 || value < 0;
  const testsSign = isRequired && operands.some((pair) => pair.includes(value));
  return [...all.filter(isUsual), ...(testsSign ? all.filter((each) => !isUsual(each)) : [])];
}
