import { parsePtx } from '../../../ptx/syntax/parse.js';
import { defaultBase } from '../../../emulator/machine/launch.js';
import { runLaunch } from '../../../emulator/machine/machine.js';
import { ptxProgram } from '../../../emulator/ptx/program.js';

const OUTPUT_WORDS = 4096;

/**
 * The body finds `%t` (its thread), `%in` and `%out` (the two buffers), and `%mine` (word `%t` of
 * the output). Its first line is line 2 of the module, unless `declarations` has several.
 */
export function kernelText(body, declarations = '', directives = '') {
  const setUp = `.version 8.7 .target sm_90 .address_size 64 ${declarations}
    .visible .entry k(.param .u64 in, .param .u64 out) ${directives} {
    .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %t, %r<32>; .reg .b64 %in, %out, %mine, %d<8>;
    ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
    mov.u32 %t, %tid.x; mad.wide.u32 %mine, %t, 4, %out;`;
  return `${setUp.replace(/\n/g, ' ')}\n${body}\n}`;
}

export function launchOf({ threads = 32, blocks = 1, input = new Int32Array(1), ...rest } = {}) {
  const buffers = [new Uint8Array(input.buffer), new Uint8Array(4 * OUTPUT_WORDS)];
  return {
    kernel: 'k',
    grid: [blocks, 1, 1],
    block: [threads, 1, 1],
    dynamicSharedBytes: 0,
    args: new Uint8Array(16),
    allocations: buffers.map((bytes, index) => ({ base: defaultBase(index), bytes })),
    pointers: [0, 1].map((allocation) => ({
      argumentOffset: 8 * allocation,
      allocation,
      offset: 0,
    })),
    images: [],
    ...rest,
  };
}

/** `output` is the whole second buffer, and `words` has its word for each thread. */
export function runKernel(body, { declarations, directives, options, machine, ...settings } = {}) {
  const module = parsePtx(kernelText(body, declarations, directives), 'test.ptx');
  const program = ptxProgram(module, 'k', { profile: { name: 'sm_90' }, ...options });
  const launch = launchOf(settings);
  const result = runLaunch(program, launch, machine);
  const output = new Int32Array(result.allocations[1].buffer);
  const codes = result.findings.map(({ code }) => code);
  return { ...result, output, codes, words: [...output.subarray(0, launch.block[0])] };
}

/** Runs `body`, which leaves each thread's result in `%r0`. */
export function resultsOf(body, settings) {
  return runKernel(`${body}\nst.global.b32 [%mine], %r0;`, settings).words;
}

export function perThread(valueOf, threads = 32) {
  return Array.from({ length: threads }, (_, thread) => valueOf(thread) | 0);
}

/** The exit status and diagnostic of a run that must stop. */
export function failureOf(body, settings) {
  try {
    runKernel(body, settings);
  } catch (error) {
    if (!error.diagnostic) throw error;
    return { status: error.status, ...error.diagnostic, line: error.diagnostic.location?.line };
  }
  throw new Error('the kernel ran to its end');
}
