/** LLVM's division and square root sequences, where `v_div_scale` and its kin matter: at the ends. */
import { beforeAll, describe, expect, it } from 'vitest';
import { runLaunch } from '../../../emulator/machine/machine.js';
import type { CodeObject } from '../../../emulator/rdna/code-object.js';
import { gfxProgram } from '../../../emulator/rdna/program.js';
import { Random } from '../../../support/random.js';
import { build, launchOf, PROCESSORS } from './toolchain.js';

const BLOCKS = 12;
const COUNT = 256 * BLOCKS;

const SOURCE = `#define KERNEL(name, T, first, second)                                   \\
  __attribute__((amdgpu_kernel)) void name(T *a, T *b) {                               \\
    int i = 256 * __builtin_amdgcn_workgroup_id_x() + __builtin_amdgcn_workitem_id_x(); \\
    T x = a[i], y = b[i];                                                              \\
    a[i] = first, b[i] = second;                                                       \\
  }
KERNEL(singles, float, x / y, __builtin_elementwise_sqrt(x))
KERNEL(doubles, double, x / y, __builtin_elementwise_sqrt(x))
KERNEL(words, unsigned, x / y, x % y)`;

function floats(random: Random, least: number, most: number) {
  return Array.from({ length: COUNT }, () => {
    const exponent = random.pick([
      random.integer(least, most),
      random.integer(least, least + 90),
      random.integer(most - 3, most),
      random.integer(-30, 30),
    ]);
    const mantissa = random.pick([
      1,
      2 - 2 ** -23,
      random.uniform(1, 2) + random.uniform(0, 2 ** -32),
    ]);
    const magnitude = random.chance(0.02)
      ? random.pick([0, Infinity, NaN])
      : mantissa * 2 ** exponent;
    return random.chance(0.2) ? -magnitude : magnitude;
  });
}

type Numbers = Float32ArrayConstructor | Float64ArrayConstructor | Uint32ArrayConstructor;

/** Returns the operands for which the emulator differs from `expected`. */
function differences(
  object: CodeObject,
  kernel: string,
  Type: Numbers,
  operands: number[][],
  expected: (x: number, y: number) => number[],
) {
  const [a, b] = operands.map((values) => new Type(values));
  const launch = launchOf([a, b], [256, 1, 1], { grid: [BLOCKS, 1, 1] });
  const { allocations } = runLaunch(gfxProgram(object, kernel), launch);
  const results = allocations.map(({ buffer }) => new Type(buffer as ArrayBuffer));
  return [...a.keys()]
    .filter((i) =>
      new Type(expected(a[i], b[i])).some((value, k) => !Object.is(value, results[k][i])),
    )
    .map((i) => [a[i], b[i]]);
}

const quotientAndRoot = (x: number, y: number) => [x / y, Math.sqrt(x)];
const flushed = (value: number) => (Math.abs(Math.fround(value)) < 2 ** -126 ? 0 * value : value);

describe.each(PROCESSORS)('%s', (processor) => {
  let object: CodeObject;
  beforeAll(async () => {
    object = await build('division.c', SOURCE, processor, ['-O2']);
  });
  const random = new Random(1);
  const singles = [floats(random, -149, 127), floats(random, -149, 127)];

  it('divides and takes roots of f32 correctly', () => {
    expect(differences(object, 'singles', Float32Array, singles, quotientAndRoot)).toEqual([]);
  });

  it('does so in a kernel that flushes, and switches modes to divide', async () => {
    const flushing = await build('division.c', SOURCE, processor, [
      '-O2',
      '-Xclang',
      '-fdenormal-fp-math-f32=preserve-sign',
    ]);
    const expected = (x: number, y: number) => quotientAndRoot(flushed(x), flushed(y)).map(flushed);
    expect(differences(flushing, 'singles', Float32Array, singles, expected)).toEqual([]);
  });

  it('divides and takes roots of f64 correctly', () => {
    const doubles = [floats(random, -1074, 1023), floats(random, -1074, 1023)];
    expect(differences(object, 'doubles', Float64Array, doubles, quotientAndRoot)).toEqual([]);
  });

  it('divides integers through the approximate reciprocal', () => {
    const word = () =>
      (random.chance(0.3) ? -random.integer(1, 3) : random.uint32()) >>> random.integer(0, 31);
    const words = [0, 1].map((least) =>
      Array.from({ length: COUNT }, () => Math.max(word(), least)),
    );
    expect(differences(object, 'words', Uint32Array, words, (x, y) => [x / y, x % y])).toEqual([]);
  });
});
