import { positionOf, type Dim3 } from '../../emulator/machine/launch.js';
import type { Stage } from '../../splicer/taps/stages.js';
import { matricesOf, type Evidence, type Matrices, type Matrix } from './evidence.js';

const CAUSES = {
  'not-tapped': 'the native source never tapped this stage',
  'not-written':
    'the native side gave only zeros, so write the code that computes what this tap reports',
  'empty-blocks':
    'only some blocks gave nothing or zeros; look at which native block does their work, and at `of_block`',
  'missing-visits':
    'some visits of the stage were never tapped; in a cut, take the role `instance()` and tap the visits of each call in order, as `instance_of_visit(instance, visit)`',
  'signed-zeros':
    'only the signs of zeros differ; look for a +0 added to a product, or a dropped negation',
  'last-bit': 'only last bits differ; look at the order of k and at where sums are rounded',
  transposed: 'each tile is transposed; the operands are swapped, or the row and column of the tap',
  'permuted-rows': 'the right rows are in the wrong order',
  'permuted-columns': 'the right columns are in the wrong order',
  'permuted-lanes': "the lanes' fragments are right, but in the wrong lanes",
  permuted: 'the right values are in the wrong places',
  'one-warp': 'only one warp is wrong; look at what depends on its number',
  'border-blocks': 'only blocks on the border of the grid are wrong; look at padding and bounds',
} as const;

export type Cause = keyof typeof CAUSES;

export function explainCause(cause: Cause): string {
  return `Likely cause: ${CAUSES[cause]}.`;
}

/** What ran, against which a pattern in the mismatches stands out. */
export interface Coverage {
  readonly grid: Dim3;
  readonly blocks: readonly number[];
  readonly warpsPerBlock: number;
  /** Values of the stage that both sides wrote alike, and values that native code wrote at all. */
  readonly equal: number;
  readonly tapped: number;
  /** Values that only the reference wrote. */
  readonly untapped: number;
}

type Shape = Pick<Stage, 'rows' | 'columns' | 'phase' | 'elementType' | 'elementBytes'>;

/** What is wrong with the values, then where. Empty if no pattern shows. */
export function diagnose(stage: Shape, evidence: Evidence, coverage: Coverage): Cause[] {
  if (coverage.tapped === 0) return ['not-tapped'];
  if (!evidence.onlyNativeZeros && lacksVisits(stage, evidence, coverage))
    return ['missing-visits'];
  const sparesBlocks = evidence.blocks.length < coverage.blocks.length && coverage.equal > 0;
  const kind = kindOfError(stage, evidence, sparesBlocks);
  return [...(kind ? [kind] : []), ...placeOfError(stage, evidence, coverage)];
}

/** Whole instances are missing, of a stage that some warp visits more than once. */
function lacksVisits(
  { rows, columns }: Shape,
  { instances }: Evidence,
  coverage: Coverage,
): boolean {
  const { untapped, warpsPerBlock } = coverage;
  const isVisitedAgain = [...instances].some((instance) => instance >= warpsPerBlock);
  return isVisitedAgain && untapped > 0 && untapped % (rows * columns) === 0;
}

function kindOfError(stage: Shape, evidence: Evidence, sparesBlocks: boolean): Cause | undefined {
  if (evidence.onlySignedZeros) return 'signed-zeros';
  if (evidence.onlyNativeZeros) return sparesBlocks ? 'empty-blocks' : 'not-written';
  if (evidence.onlyLastBit) return 'last-bit';

  const { rows, columns } = stage;
  const matrices = matricesOf(evidence, stage);
  const isPermuted = (groupOf: (row: number, column: number) => number): boolean =>
    groups(matrices.reference, columns, groupOf) === groups(matrices.native, columns, groupOf);
  if (!isPermuted((row, column) => row * columns + column)) return undefined;
  if ([8, 16, rows].some((side) => isTransposed(stage, matrices, side))) return 'transposed';
  // A stage of registers has a row for each lane.
  if (isPermuted((row) => row))
    return stage.phase === undefined ? 'permuted-lanes' : 'permuted-rows';
  if (isPermuted((_, column) => column)) return 'permuted-columns';
  return isPermuted(fragmentLane) ? 'permuted-lanes' : 'permuted';
}

/** The lane that holds an accumulator in PTX. */
function fragmentLane(row: number, column: number): number {
  return 4 * (row % 8) + ((column % 8) >> 1);
}

/** Equal for two matrices if their groups hold the same values, whichever group is where. */
function groups(
  matrix: Matrix,
  columns: number,
  groupOf: (row: number, column: number) => number,
): string {
  const contents: string[] = [];
  matrix.forEach((bits, index) => {
    const group = groupOf(Math.floor(index / columns), index % columns);
    contents[group] = `${contents[group] ?? ''} ${bits}`;
  });
  return contents.sort().join();
}

/** Whether each square of that side is either right or the transpose of what is right. */
function isTransposed(
  { rows, columns }: Shape,
  { reference, native }: Matrices,
  side: number,
): boolean {
  if (rows % side !== 0 || columns % side !== 0) return false;
  return native.every((bits, index) => {
    const [row, column] = [Math.floor(index / columns), index % columns];
    const mirroredRow = row - (row % side) + (column % side);
    const mirroredColumn = column - (column % side) + (row % side);
    return bits === reference[index] || bits === reference[mirroredRow * columns + mirroredColumn];
  });
}

function placeOfError({ rows, columns }: Shape, evidence: Evidence, coverage: Coverage): Cause[] {
  const { grid, warpsPerBlock, blocks, equal } = coverage;
  const causes: Cause[] = [];
  const warps = new Set([...evidence.instances].map((instance) => instance % warpsPerBlock));
  // One stray value is always in one warp and one block, which says nothing.
  const isRepeated = evidence.blocks.length > 1 || blocks.length === 1;
  if (warps.size === 1 && warpsPerBlock > 1 && equal >= rows * columns && isRepeated) {
    causes.push('one-warp');
  }
  const isOnBorder = (block: number): boolean =>
    positionOf(block, grid).some(
      (at, axis) => grid[axis] > 1 && (at === 0 || at === grid[axis] - 1),
    );
  if (evidence.blocks.every(isOnBorder) && !blocks.every(isOnBorder)) causes.push('border-blocks');
  return causes;
}
