/** Compiles many programs at once, runs them on the host and on the emulator, and compares. */
import fs from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { defaultBase, type Launch } from '../../emulator/machine/launch.js';
import { runLaunch } from '../../emulator/machine/machine.js';
import { readCodeObject, type CodeObject } from '../../emulator/rdna/code-object.js';
import { gfxProgram } from '../../emulator/rdna/program.js';
import { headline, SpliceError } from '../../support/errors.js';
import { runLlvm } from '../../support/llvm.js';
import { packagePath } from '../../support/package-root.js';
import { Random } from '../../support/random.js';
import { programName, randomProgram } from './program.js';
import { randomInputs, SIZES } from './types.js';

export interface Configuration {
  readonly processor: string;
  readonly optimisation: string;
  readonly waveSize: 32 | 64;
}

export interface Outcome {
  readonly seed: number;
  readonly instructions: number;
  /** Why the program does not count as equal. */
  readonly problem?: string;
}

const SLOT_BYTES = 8;
const COUNTER_BYTES = (4 + 4 + 8 + 8) * SIZES.COUNTERS;
const THREAD_BYTES = SLOT_BYTES * SIZES.SLOTS;
const OUTPUT_BYTES = SIZES.THREADS * THREAD_BYTES + COUNTER_BYTES;

const COMMON_FLAGS = [
  '-w',
  '-ffp-contract=off',
  '-fno-math-errno',
  ...['-include', packagePath('scripts', 'random-programs', 'prelude.h')],
  ...Object.entries(SIZES).map(([name, size]) => `-D${name}=${size}`),
];
/** So that a program with undefined behaviour stops the host run instead of being compared. */
const HOST_FLAGS = [
  '-O0',
  '-fexcess-precision=16',
  '-fsanitize=undefined',
  '-fsanitize-trap=undefined',
];

const INPUT_SEED = 1;
const INPUTS = randomInputs(new Random(INPUT_SEED));

export function describeConfiguration({
  processor,
  optimisation,
  waveSize,
}: Configuration): string {
  return `${processor} -${optimisation} wave${waveSize}`;
}

function hostMain(seeds: readonly number[]): string {
  return `#include <stdio.h>
    #include "programs.c"
    static void (*const programs[])(const Inputs *, Outputs *) = {${seeds.map(programName).join(', ')}};
    int main(void) {
      static Inputs in;
      if (fread(&in, sizeof in, 1, stdin) != 1) return 1;
      for (int i = 0; i < ${seeds.length}; i++) {
        Outputs out;
        __builtin_memset(&out, 0, sizeof out);
        programs[i](&in, &out);
        fwrite(&out, sizeof out, 1, stdout);
      }
    }`;
}

function firstDifference(actual: Uint8Array, expected: Uint8Array): string | undefined {
  const at = actual.findIndex((byte, index) => byte !== expected[index]);
  if (at < 0) return undefined;
  const start = at - (at % SLOT_BYTES);
  const hex = (bytes: Uint8Array): string => Buffer.from(bytes).readBigUInt64LE(start).toString(16);
  const thread = Math.floor(start / THREAD_BYTES);
  const slot = (start % THREAD_BYTES) / SLOT_BYTES;
  const place = thread < SIZES.THREADS ? `thread ${thread}, slot ${slot}` : `counter word ${slot}`;
  return `${place}: 0x${hex(actual)} on the emulator, 0x${hex(expected)} on the host`;
}

function launchOf(kernel: string): Launch {
  const buffers = [INPUTS, new Uint8Array(OUTPUT_BYTES)];
  return {
    kernel,
    grid: [1, 1, 1],
    block: [SIZES.THREADS, 1, 1],
    dynamicSharedBytes: 0,
    args: new Uint8Array(16),
    allocations: buffers.map((bytes, index) => ({ base: defaultBase(index), bytes })),
    pointers: buffers.map((_, index) => ({
      argumentOffset: 8 * index,
      allocation: index,
      offset: 0,
    })),
    images: [],
  };
}

/** Some programs with their results on the host. Its files stay in `folder`. */
export class Batch {
  private constructor(
    private readonly folder: string,
    private readonly seeds: readonly number[],
    private readonly expected: Uint8Array,
  ) {}

  static async create(folder: string, seeds: readonly number[]): Promise<Batch> {
    await fs.writeFile(path.join(folder, 'programs.c'), seeds.map(randomProgram).join('\n\n'));
    await fs.writeFile(path.join(folder, 'host.c'), hostMain(seeds));
    const flags = [...COMMON_FLAGS, ...HOST_FLAGS, 'host.c', '-lm', '-o', 'host'];
    await runLlvm('clang', flags, { cwd: folder });
    const options = { input: INPUTS, encoding: 'buffer', stripFinalNewline: false } as const;
    const { stdout } = await execa(path.join(folder, 'host'), options);
    return new Batch(folder, seeds, stdout);
  }

  async compile({ processor, optimisation, waveSize }: Configuration): Promise<CodeObject> {
    const cwd = this.folder;
    const file = `${processor}-${optimisation}-wave${waveSize}.hsaco`;
    const target = [
      '--target=amdgcn-amd-amdhsa',
      `-mcpu=${processor}`,
      '-nogpulib',
      '-fvisibility=hidden',
    ];
    const choices = [
      `-${optimisation}`,
      waveSize === 64 ? '-mwavefrontsize64' : '-mno-wavefrontsize64',
    ];
    await runLlvm('clang', [...COMMON_FLAGS, ...target, ...choices, '-c', 'programs.c'], { cwd });
    await runLlvm('ld.lld', ['-shared', 'programs.o', '-o', file], { cwd });
    return readCodeObject(await fs.readFile(path.join(cwd, file)), file);
  }

  compare(object: CodeObject): Outcome[] {
    return this.seeds.map((seed, index) => {
      const name = programName(seed);
      try {
        const { allocations, findings, instructions } = runLaunch(
          gfxProgram(object, name),
          launchOf(name),
        );
        const expected = this.expected.subarray(index * OUTPUT_BYTES);
        const problem = findings.map(headline).at(0) ?? firstDifference(allocations[1], expected);
        return { seed, instructions, problem };
      } catch (error) {
        if (!(error instanceof SpliceError)) throw error;
        return {
          seed,
          instructions: 0,
          problem: `${error.message} [${error.diagnostic.location?.text}]`,
        };
      }
    });
  }
}
