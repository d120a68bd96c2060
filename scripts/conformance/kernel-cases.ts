/** The whole kernels of kernels/kernels.cu, as each compiler translates them. */
import { decodePtx } from '../../ptx/syntax/read.js';
import { readInput } from '../../support/files.js';
import { Random } from '../../support/random.js';
import { pointerArguments, type Case } from './case.js';

/** Relative to the repository's root, where npm runs scripts and tests. */
export const KERNELS_FOLDER = 'scripts/conformance/kernels';
export const BUILDS = ['nvcc-O3', 'nvcc-G', 'clang-O0', 'clang-O2'] as const;

const [BLOCKS, THREADS] = [2, 128];
const OUTPUT_WORDS = 4 * BLOCKS * THREADS;

export function kernelCases(): Case[] {
  const random = new Random(3);
  const input = Uint32Array.from({ length: OUTPUT_WORDS }, () => random.uint32());
  const buffers = [new Uint8Array(input.buffer), new Uint8Array(4 * OUTPUT_WORDS)];
  return BUILDS.flatMap((build) => {
    const ptx = decodePtx(readInput(`${KERNELS_FOLDER}/${build}.ptx`));
    return [...ptx.matchAll(/\.entry (\w+)/g)].map(([, kernel]): Case => ({
      name: `${kernel} from ${build}`,
      ptx,
      launch: {
        kernel,
        grid: [BLOCKS, 1, 1],
        block: [THREADS, 1, 1],
        dynamicSharedBytes: 32 * THREADS,
        ...pointerArguments(buffers),
        images: [],
      },
      columns: [{ name: 'out', allocation: 1, offset: 0, elementBytes: 4, count: OUTPUT_WORDS }],
    }));
  });
}
