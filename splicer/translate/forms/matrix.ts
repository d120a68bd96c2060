/**
 * `mma` and the instructions that move its fragments. All stay in PTX's layout here: lane 4g + t
 * holds word t of row g. The layout pass later turns the products into WMMA.
 */
import type { MmaForm } from '../../../ptx/instruction/mma.js';
import { typeBits } from '../../../ptx/syntax/types.js';
import { whyNoWmmaComputes } from '../../../ptx/zluda/matrix-forms.js';
import type { Builder } from '../ir/builder.js';
import type { Value } from '../ir/graph.js';
import { call, exchange, fromLane, load, store, TRANSPOSE } from '../ir/operations.js';
import { F16, F32, U16, U32, vectorOf } from '../ir/types.js';
import type { Site } from '../ssa/site.js';
import { addressAt } from '../ssa/symbols.js';
import type { Lowerings } from './lowering.js';
import { WAVE_BARRIER } from './warp.js';

const ROW_BYTES = 16;

/** The row of a fragment's registers that this lane has, and which of the row's four words. */
export function placeInFragment(build: Builder): { group: Value; thread: Value } {
  return {
    group: build.integer('shr', build.lane(), 2),
    thread: build.integer('and', build.lane(), 3),
  };
}

/** How many registers each operand of one `mma` has. */
export function registerCounts({ m, n, k, types }: MmaForm): Record<'a' | 'b' | 'c' | 'd', number> {
  const count = (elements: number, type: string): number =>
    (elements * (typeBits(type) ?? 0)) / 1024;
  return {
    a: count(m * k, types.a),
    b: count(k * n, types.b),
    c: count(m * n, types.c),
    d: count(m * n, types.d),
  };
}

function widened({ build }: Site, pairs: readonly Value[]): Value[] {
  const halves = pairs.flatMap((pair) => [0, 1].map((half) => build.part(pair, half, 16)));
  return halves.map((half) => build.apply(call('widen_to<float>', [F16], F32), half));
}

function narrowed({ build }: Site, singles: readonly Value[]): Value[] {
  const halves = singles.map((single) => build.apply(call('round_to<f16>', [F32], F16), single));
  return halves.flatMap((half, index) => (index % 2 ? [] : build.join([half, halves[index + 1]])));
}

/** One product with 8 columns. Where only one of C and D is f16, the sum is f32. */
export function multiply(site: Site, form: MmaForm, a: Value[], b: Value[], c: Value[]): Value[] {
  const { build, context, instruction } = site;
  const { types } = form;
  const isMixed = types.c !== types.d;
  const sums = isMixed && types.c === 'f16' ? widened(site, c) : c;
  const mma = isMixed ? { ...form, types: { ...types, c: 'f32', d: 'f32' } } : form;
  const args = [...a, ...b, ...sums];
  const operation = exchange(
    form.mnemonic,
    args.map(() => U32),
    vectorOf(U32, sums.length),
    { name: 'mma', mma },
  );
  const product = build.make(operation, args);
  product.phase = context.job.kernel.phases.find(({ mmas }) =>
    mmas.some(({ statement }) => statement === instruction),
  );
  const results = build.elements(product);
  return isMixed && types.d === 'f16' ? narrowed(site, results) : results;
}

export function productForm(site: Site): MmaForm {
  const { mma } = site.form;
  const obstacle = mma && whyNoWmmaComputes(mma);
  if (!mma || obstacle) throw site.refuse(obstacle);
  site.build.block.needsWholeWarp = true;
  return mma;
}

function mma(site: Site): void {
  const form = productForm(site);
  const counts = registerCounts(form);
  const [a, b, c] = [counts.a, counts.b, counts.c].map((count, index) =>
    site.readAll(index + 1, count, 'b32'),
  );
  site.writeAll(site.operand(0), multiply(site, form, a, b, c), 'b32');
}

/** Lanes 8m to 8m + 7 give the addresses of the rows of matrix m. */
export function rowAddresses(site: Site, index: number): (matrix: number, row: Value) => Value {
  const { build } = site;
  build.block.needsWholeWarp = true;
  const given = build.resize(addressAt(site, index).value, 32);
  return (matrix, row) => build.apply(fromLane(32), given, build.add(row, 8 * matrix));
}

export function matrixCount(site: Site): number {
  return site.choose({ x1: 1, x2: 2, x4: 4 });
}

function loadMatrices(site: Site): void {
  const { build } = site;
  const rowAt = rowAddresses(site, 1);
  const { group, thread } = placeInFragment(build);
  const wordOfRow = { ...load('shared', U32), immediate: ROW_BYTES };
  const plain = (matrix: number): Value =>
    build.append(wordOfRow, build.add(rowAt(matrix, group), build.integer('shl', thread, 2)));
  const elementOfColumn = (matrix: number, half: number): Value => {
    const row = rowAt(matrix, build.add(build.integer('shl', thread, 1), half));
    return build.append(load('shared', U16), build.add(row, build.integer('shl', group, 1)));
  };
  const transposed = (matrix: number): Value =>
    build.join([0, 1].map((half) => elementOfColumn(matrix, half)));
  const words = Array.from({ length: matrixCount(site) }, (_, matrix) =>
    site.has('trans') ? transposed(matrix) : plain(matrix),
  );
  site.writeAll(site.operand(0), words);
}

function storeMatrices(site: Site): void {
  const { build } = site;
  const rowAt = rowAddresses(site, 0);
  const { group, thread } = placeInFragment(build);
  site.readAll(1, matrixCount(site)).forEach((word, matrix) => {
    const address = build.add(rowAt(matrix, group), build.integer('shl', thread, 2));
    build.append(
      store('shared', U32),
      address,
      site.has('trans') ? build.apply(TRANSPOSE, word) : word,
    );
  });
  build.append(WAVE_BARRIER);
}

function moveMatrix(site: Site): void {
  site.build.block.needsWholeWarp = true;
  site.write(site.operand(0), site.build.apply(TRANSPOSE, site.source(1)));
}

export const MATRIX_LOWERINGS: Lowerings = {
  mma,
  mmaOfMicroFloats: mma,
  mmaWithScales: mma,
  ldmatrix: loadMatrices,
  stmatrix: storeMatrices,
  movmatrix: moveMatrix,
};
