/**
 * `wmma`, whose fragments PTX leaves opaque. On NVIDIA's cards and under ZLUDA they are those of two
 * m16n8k16, one after the other: side by side for 16x16, and above each other for 32x8. An 8x32 tile
 * is held as its transpose.
 */
import type { MatrixShape } from '../../../ptx/instruction/modifiers.js';
import type { Value } from '../ir/graph.js';
import { load, store } from '../ir/operations.js';
import { unsigned } from '../ir/types.js';
import type { Site } from '../ssa/site.js';
import { addressAt } from '../ssa/symbols.js';
import type { Lowerings } from './lowering.js';
import { multiply, placeInFragment, productForm, registerCounts } from './matrix.js';
import { WAVE_BARRIER } from './warp.js';

type Role = 'a' | 'b' | 'c';

/** Lane 4g + t has a run of elements in line `line + g`, from `start + t * run` on. */
interface Run {
  readonly line: number;
  readonly start: number;
}

interface Fragment {
  /** One for each register that does not repeat another. */
  readonly runs: readonly Run[];
  readonly runLength: number;
  readonly elementsPerRegister: number;
  /** Whether the lines are the matrix's rows, and how long the rows and the columns are. */
  readonly linesAreRows: boolean;
  readonly rowLength: number;
  readonly columnLength: number;
}

function range(length: number, step = 1): number[] {
  return Array.from({ length }, (_, index) => index * step);
}

function fragmentOf({ m, n, k }: MatrixShape, role: Role, bits: number): Fragment {
  const elementsPerRegister = 32 / bits;
  if (role === 'c') {
    const tiles = range(2).map((tile) => (m === n ? [0, 8 * tile] : [16 * tile, 0]));
    const runs = tiles.flatMap(([top, left]) =>
      [0, 8].flatMap((line) =>
        range(2 / elementsPerRegister).map((at) => ({ line: top + line, start: left + at })),
      ),
    );
    return {
      runs,
      runLength: 2,
      elementsPerRegister,
      linesAreRows: m >= n,
      rowLength: n,
      columnLength: m,
    };
  }
  const lines = role === 'a' ? m : n;
  const stepLines = (role === 'a') === m >= n ? 16 : 8;
  const starts = range(k / (4 * elementsPerRegister), 4 * elementsPerRegister);
  const runs = range(lines / stepLines, stepLines).flatMap((top) =>
    starts.flatMap((start) => range(stepLines / 8, 8).map((line) => ({ line: top + line, start }))),
  );
  const [rowLength, columnLength] = role === 'a' ? [k, m] : [n, k];
  return {
    runs,
    runLength: elementsPerRegister,
    elementsPerRegister,
    linesAreRows: role === 'a',
    rowLength,
    columnLength,
  };
}

/** The accesses that make up each register, from its low bits on. */
function accessesOf(
  site: Site,
  index: number,
): { addresses: Value[][]; bits: number; space: ReturnType<typeof addressAt>['space'] } {
  const { build, form, type, instruction } = site;
  if (!form.shape || form.shape.k !== 16) throw site.refuse(`no WMMA takes ${type}`);
  build.block.needsWholeWarp = true;
  const bits = site.bitsOf(type);
  const role = (['a', 'b'] as const).find((name) => site.has(name)) ?? 'c';
  const { runs, runLength, elementsPerRegister, linesAreRows, rowLength, columnLength } =
    fragmentOf(form.shape, role, bits);
  const isRowMajor = form.layouts[0] === 'row';
  const stride =
    instruction.operands.length > 2
      ? site.source(2)
      : build.constant(32, isRowMajor ? rowLength : columnLength);
  const { space, value: base } = addressAt(site, index);
  const { group, thread } = placeInFragment(build);

  const isContiguous = linesAreRows === isRowMajor;
  const addressOf = ({ line, start }: Run, element: number): Value => {
    const across = build.add(group, line);
    const along = build.add(build.integer('mul', thread, runLength), start + element);
    const [major, minor] = (isContiguous ? [across, along] : [along, across]).map((part) =>
      build.resize(part, base.type.bits),
    );
    const position = build.add(
      build.integer('mul', major, build.resize(stride, base.type.bits, true)),
      minor,
    );
    return build.add(base, build.integer('mul', position, bits / 8));
  };
  const elements = range(isContiguous ? 1 : elementsPerRegister);
  const addresses = runs.map((run) => elements.map((element) => addressOf(run, element)));
  return { addresses, bits: isContiguous ? 32 : bits, space };
}

function loadTile(site: Site): void {
  const { build } = site;
  const { addresses, bits, space } = accessesOf(site, 1);
  const words = addresses.map((parts) =>
    build.join(parts.map((at) => build.append(load(space, unsigned(bits)), at))),
  );
  // An f16 factor has eight registers in every shape, and repeats itself to fill them.
  const registers = site.members(site.operand(0));
  site.writeAll(
    site.operand(0),
    registers.map((_, index) => words[index % words.length]),
    'b32',
  );
}

function storeTile(site: Site): void {
  const { build } = site;
  const { addresses, bits, space } = accessesOf(site, 0);
  site.readAll(1, addresses.length, 'b32').forEach((word, register) => {
    addresses[register].forEach((at, part) =>
      build.append(store(space, unsigned(bits)), at, build.part(word, part, bits)),
    );
  });
  build.append(WAVE_BARRIER);
}

function multiplyTiles(site: Site): void {
  const whole = productForm(site);
  const { m, n, types } = whole;
  const isTransposed = m < n;
  const form = { ...whole, m: 16, n: 8 };
  const counts = registerCounts(form);
  const [first, second] = (isTransposed ? [2, 1] : [1, 2]).map((index) =>
    site.readAll(index, undefined, 'b32'),
  );
  const sums = site.readAll(3, 2 * counts.c, 'b32');
  const part = (words: readonly Value[], index: number, count: number): Value[] => {
    if (words.length < (index + 1) * count)
      throw site.refuse(`a fragment of ${types.a} is too short`);
    return words.slice(index * count, (index + 1) * count);
  };
  const results = [0, 1].flatMap((step) => {
    const [down, across] = m === n ? [0, step] : [step, 0];
    return multiply(
      site,
      form,
      part(first, down, counts.a),
      part(second, across, counts.b),
      part(sums, step, counts.c),
    );
  });
  site.writeAll(site.operand(0), results, 'b32');
}

export const WMMA_LOWERINGS: Lowerings = {
  wmmaMultiply: multiplyTiles,
  wmmaLoad: loadTile,
  wmmaStore: storeTile,
};
