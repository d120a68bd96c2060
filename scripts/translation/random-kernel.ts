/** Seeded kernels with loops, divergence, stores that alias, and matrix products between them. */
import { Random } from '../../support/random.js';
import { pointerArguments } from '../conformance/case.js';
import type { Subject } from './batch.js';
import {
  CELL_BYTES,
  INPUT_BYTES,
  LANE_PIECES,
  POOLS,
  SMALL_FACTORS,
  WARP_PIECES,
} from './random-statements.js';

const THREADS = 64;
const DEEPEST = 3;
const VOTE = 'vote.sync.any.pred %q, %q, -1;';
const REGISTERS = Object.entries(POOLS).flatMap(([pool, count]) =>
  Array.from({ length: count }, (_, index) => `%${pool}${index}`),
);

const HEAD = `.version 8.4
.target sm_89
.address_size 64
.func (.param .b32 result) scramble(.param .b32 value)
{
  .reg .b32 %v; .reg .pred %small;
  ld.param.b32 %v, [value];
  st.param.b32 [result], %v;
  setp.lt.s32 %small, %v, 9;
  @%small ret;
  mul.lo.s32 %v, %v, 77;
  st.param.b32 [result], %v;
  ret;
}
.visible .entry random(.param .u64 input, .param .u64 cells, .param .u64 output, .param .u32 count)
{
  .reg .b32 %a<12>, %c<8>, %f<8>, %i<8>, %round<8>, %t, %lane, %thread, %warp, %count, %halves;
  .reg .b64 %input, %fragments, %rows, %cell, %shared_cell, %output, %wide;
  .reg .b16 %low, %high;
  .reg .pred %q, %odd;
  .shared .align 1024 .b8 shared[${THREADS * CELL_BYTES}];
  mov.u32 %thread, %tid.x; mov.u32 %t, %tid.y; mad.lo.u32 %thread, %t, 32, %thread;
  and.b32 %lane, %thread, 31; shr.u32 %warp, %thread, 5;
  ld.param.u32 %count, [count]; mov.b32 %halves, 0x38003800;
  ld.param.u64 %input, [input]; mad.wide.u32 %fragments, %lane, 16, %input;
  shr.u32 %t, %lane, 2; mad.wide.u32 %rows, %t, 32, %input; and.b32 %t, %lane, 3; mad.wide.u32 %rows, %t, 4, %rows;
  ld.param.u64 %cell, [cells]; mad.wide.u32 %cell, %thread, ${CELL_BYTES}, %cell;
  mov.u64 %shared_cell, shared; mad.wide.u32 %shared_cell, %thread, ${CELL_BYTES}, %shared_cell;
  st.shared.v4.b32 [%shared_cell], {0, 0, 0, 0}; st.shared.v4.b32 [%shared_cell+16], {0, 0, 0, 0};
  and.b32 %t, %lane, 5; setp.eq.u32 %odd, %t, 1;`;

class KernelWriter {
  private labels = 0;

  constructor(private readonly random: Random) {}

  /** @param isWhole Whether all lanes of a warp run it. */
  sequence(depth: number, isWhole: boolean): string[] {
    const { random } = this;
    const length = depth === 0 ? random.integer(6, 14) : random.integer(1, 5);
    return Array.from({ length }, () => {
      const kind = depth < DEEPEST ? random.integer(0, 13) : 13;
      if (kind <= 1) return this.branch(depth, isWhole);
      if (kind === 2) return this.loop(depth, isWhole);
      if (kind === 3 && depth === 0)
        return random.integer(0, 1) ? ['bar.sync 0;'] : this.unrolled();
      return random.pick(isWhole ? WARP_PIECES : LANE_PIECES)(random, 0);
    }).flat();
  }

  /** Sets `%q`. A vote gives all lanes one answer, which the translator cannot tell from the code. */
  private test(isWhole: boolean): { lines: string[]; isUniform: boolean } {
    const { random } = this;
    const byData = `setp.lt.s32 %q, %i${random.integer(0, 7)}, %i${random.integer(0, 7)};`;
    const byLane = `setp.lt.u32 %q, %lane, ${random.integer(1, 31)};`;
    const uniform = [
      'setp.eq.u32 %q, %warp, 1;',
      `setp.gt.u32 %q, %count, ${random.integer(1, 3)};`,
      'setp.lt.u32 %q, %thread, 32;',
    ];
    const voted = `${byData} ${VOTE}`;
    const isUniform = isWhole && random.integer(0, 1) === 1;
    return { lines: [random.pick(isUniform ? [...uniform, voted] : [byData, byLane])], isUniform };
  }

  private branch(depth: number, isWhole: boolean): string[] {
    const label = `L${this.labels++}`;
    const { lines, isUniform } = this.test(isWhole);
    const [first, second] = [0, 1].map(() => this.sequence(depth + 1, isUniform));
    if (this.random.integer(0, 1)) return [...lines, `@%q bra ${label};`, ...first, `${label}:`];
    return [
      ...lines,
      `@%q bra ${label}_else;`,
      ...first,
      `bra ${label};`,
      `${label}_else:`,
      ...second,
      `${label}:`,
    ];
  }

  private loop(depth: number, isWhole: boolean): string[] {
    const { random } = this;
    const [label, round] = [`L${this.labels++}`, `%round${depth}`];
    const breaking = random.integer(0, 2) === 0 ? this.test(isWhole) : undefined;
    const isUniform = isWhole && (breaking?.isUniform ?? true) && random.integer(0, 3) > 0;
    // Lanes that leave the loop at different times cannot vote in it.
    const breakTest = breaking?.lines.map((line) => (isUniform ? line : line.replace(VOTE, '')));
    // The pointer moves on with each round, and back afterwards.
    return [
      isUniform ? `mov.u32 ${round}, %count;` : `and.b32 ${round}, %lane, 3;`,
      `${label}:`,
      ...this.sequence(depth + 1, isUniform),
      ...(breakTest
        ? [...breakTest, `@%q bra ${label}_end;`, ...this.sequence(depth + 1, isUniform)]
        : []),
      'add.s64 %fragments, %fragments, 16;',
      `sub.s32 ${round}, ${round}, 1; setp.gt.s32 %q, ${round}, 0; @%q bra ${label};`,
      `${label}_end:`,
    ];
  }

  /** The same statements several times, on the next part of the input each time. */
  private unrolled(): string[] {
    const seed = this.random.uint32();
    return Array.from({ length: this.random.integer(3, 6) }, (_, round) => {
      const random = new Random(seed);
      return Array.from({ length: 16 }, () => random.pick(WARP_PIECES)(random, 256 * round)).flat();
    }).flat();
  }
}

export function randomKernel(seed: number): Subject {
  const random = new Random(seed);
  const first = REGISTERS.map(
    (register, index) =>
      `ld.global.b32 ${register}, [%fragments+${512 * (index >> 2) + 4 * (index & 3)}];`,
  );
  const last = REGISTERS.map(
    (register, index) => `st.global.b32 [%output+${4 * index}], ${register};`,
  );
  const body = [
    ...first,
    ...new KernelWriter(random).sequence(0, true),
    `ld.param.u64 %output, [output]; mad.wide.u32 %output, %thread, ${4 * REGISTERS.length}, %output;`,
    // Some results are left unused, as in a real kernel.
    ...last.filter(() => random.integer(0, 3) > 0),
  ];
  const ptx = `${HEAD}\n  ${body.join('\n  ').replaceAll('SMALL', String(SMALL_FACTORS))}\n  ret;\n}\n`;

  const input = Uint32Array.from(
    { length: INPUT_BYTES / 4 },
    () => random.uint32() & SMALL_FACTORS,
  );
  const buffers = [
    new Uint8Array(input.buffer),
    new Uint8Array(THREADS * CELL_BYTES),
    new Uint8Array(4 * THREADS * REGISTERS.length),
  ];
  const memory = pointerArguments(buffers, 1);
  const args = memory.args.slice(0, 28);
  args[24] = random.integer(1, 3);
  const block = random.pick([
    [THREADS, 1, 1],
    [32, 2, 1],
  ] as const);
  const launch = {
    ...memory,
    args,
    kernel: 'random',
    grid: [1, 1, 1] as const,
    block,
    dynamicSharedBytes: 0,
    images: [],
  };
  return { name: `seed-${seed}.ptx`, ptx, launch };
}
