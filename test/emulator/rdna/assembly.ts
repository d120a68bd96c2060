/**
 * Runs a few lines of assembly on chosen register contents. Many cases share one code object.
 * Each runs by the plain definitions, in stretches, and with its instructions held to their
 * recorded effects. The three must agree in everything.
 */
import type { Program } from '../../../emulator/machine/kernel.js';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Launch } from '../../../emulator/machine/launch.js';
import { runLaunch } from '../../../emulator/machine/machine.js';
import type { CodeObject } from '../../../emulator/rdna/code-object.js';
import { gfxProgram } from '../../../emulator/rdna/program.js';
import type { SpliceError } from '../../../support/errors.js';
import { heldToEffects } from './held-to-effects.js';
import { build, launchOf, PROCESSORS } from './toolchain.js';

/** One word for all threads, or each thread's own. `undefined` is not checked. */
type Words = number | ((thread: number) => number | undefined);

/**
 * The code finds the thread's number in v0, `given` in v1 to v32, and the address of `data` in
 * s[6:7]. It may use s8 to s31 and 1024 bytes of LDS. WAIT waits for every load, BARRIER is a bare
 * barrier, and `;` separates instructions.
 */
export interface Case {
  code: string;
  given?: Record<string, Words>;
  then?: Record<string, Words>;
  data?: number[];
  dataAfter?: number[] | 'any';
  findings?: string[];
  /** The remedy of each hazard. Left out, the code may have any. */
  hazards?: string[];
  approximations?: string[];
  error?: string | RegExp;
  only?: 'gfx1100' | 'gfx1201';
  waveSize?: 64;
  threads?: number;
  budget?: number;
  /** Descriptor fields, such as `float_denorm_mode_32`. */
  descriptor?: Record<string, number>;
  /** Further arguments from byte 16, and what they refer to. */
  extend?: (launch: Launch) => Launch;
  check?: (allocations: Uint8Array[]) => void;
}

const REGISTERS = 32;
const TRUE16 = ['-Xclangas', '-target-feature', '-Xclangas', '+real-true16'];

export const lanes =
  (...words: number[]) =>
  (thread: number) =>
    words[thread];

function kernelText(name: string, processor: string, { code, waveSize, descriptor }: Case) {
  const gfx11 = processor === 'gfx1100';
  const wait = gfx11 ? 's_waitcnt 0' : 's_wait_loadcnt_dscnt 0; s_wait_kmcnt 0; s_wait_samplecnt 0';
  const barrier = gfx11 ? 's_barrier' : 's_barrier_signal -1; s_barrier_wait -1';
  const quads = Array.from({ length: REGISTERS / 4 }, (_, quad) => ({
    registers: `v[${4 * quad + 1}:${4 * quad + 4}]`,
    offset: `offset:${16 * quad}`,
  }));
  const exec = waveSize ? 'b64 exec' : 'b32 exec_lo';
  const fields = {
    next_free_vgpr: 64,
    next_free_sgpr: 64,
    user_sgpr_kernarg_segment_ptr: 1,
    kernarg_size: 16,
    group_segment_fixed_size: 1024,
    private_segment_fixed_size: 64,
    wavefront_size32: waveSize ? 0 : 1,
    float_denorm_mode_32: 3,
    ...descriptor,
  };
  const body = `s_load_b128 s[4:7], s[0:1], 0; v_lshlrev_b32 v40, 7, v0; WAIT
    ${quads.map(({ registers, offset }) => `global_load_b128 ${registers}, v40, s[4:5] ${offset}`).join(';')}
    WAIT; ${code}; WAIT; s_mov_${exec}, -1
    ${quads.map(({ registers, offset }) => `global_store_b128 v40, ${registers}, s[4:5] ${offset}`).join(';')}
    s_endpgm`;
  return `.text
    .p2align 8
    .type ${name},@function
    ${name}:
    ${body.replaceAll('WAIT', wait).replaceAll('BARRIER', barrier).replaceAll(';', '\n')}
    .size ${name}, . - ${name}
    .rodata
    .p2align 6
    .amdhsa_kernel ${name}
    ${Object.entries(fields)
      .map(([field, value]) => `.amdhsa_${field} ${value}`)
      .join('\n')}
    .end_amdhsa_kernel`;
}

function wordFor(words: Words, thread: number) {
  return typeof words === 'number' ? words : words(thread);
}

function hex(word: number | undefined) {
  return word === undefined ? undefined : (word >>> 0).toString(16);
}

function thrownBy(run: () => unknown) {
  try {
    return run();
  } catch (error) {
    return (error as SpliceError).diagnostic;
  }
}

function runCase(program: Program, testCase: Case) {
  const { given = {}, then = {}, data = [], extend = (launch) => launch } = testCase;
  const threads = [...Array(testCase.threads ?? testCase.waveSize ?? 32).keys()];
  const at = (register: string, thread: number) =>
    REGISTERS * thread + Number(register.slice(1)) - 1;
  const registers = new Int32Array(REGISTERS * threads.length);
  for (const [register, words] of Object.entries(given)) {
    for (const thread of threads) registers[at(register, thread)] = wordFor(words, thread) ?? 0;
  }
  const launch = extend(launchOf([registers, Int32Array.from(data)], [threads.length, 1, 1]));
  const run = () => runLaunch(program, launch, { instructionBudget: testCase.budget ?? 10_000 });
  if (testCase.error) {
    expect(run).toThrow(testCase.error);
    return thrownBy(run);
  }

  const result = run();
  const { allocations, findings, approximations } = result;
  const after = new Int32Array(allocations[0].buffer);
  for (const [register, words] of Object.entries(then)) {
    const checked = threads.filter((thread) => wordFor(words, thread) !== undefined);
    expect(
      checked.map((thread) => hex(after[at(register, thread)])),
      register,
    ).toEqual(checked.map((thread) => hex(wordFor(words, thread))));
  }
  const dataAfter = [...new Int32Array(allocations[1].buffer)];
  if (testCase.dataAfter !== 'any')
    expect(dataAfter.map(hex)).toEqual((testCase.dataAfter ?? data).map(hex));
  const hazards = findings.filter(({ code }) => code === 'hazard');
  const others = findings.filter(({ code }) => code !== 'hazard');
  expect(others.map(({ code }) => code)).toEqual(testCase.findings ?? []);
  const remedies = hazards.map(({ hint }) => /^Put (.*) between/.exec(hint!)![1]);
  if (testCase.hazards) expect(remedies).toEqual(testCase.hazards);
  expect(approximations).toEqual(testCase.approximations ?? []);
  testCase.check?.(allocations);
  const contents = allocations.map((bytes) => Buffer.from(bytes).toString('hex'));
  return { ...result, findings: [...hazards, ...others], allocations: contents };
}

export function describeCases(cases: Record<string, Case>) {
  for (const processor of PROCESSORS) {
    for (const waveSize of [undefined, 64]) {
      const chosen = Object.entries(cases).filter(
        ([, each]) => each.waveSize === waveSize && (each.only ?? processor) === processor,
      );
      if (chosen.length === 0) continue;
      describe(`${processor} wave${waveSize ?? 32}`, () => {
        let object: CodeObject;
        beforeAll(async () => {
          const kernels = chosen.map(([, each], index) =>
            kernelText(`case${index}`, processor, each),
          );
          const flags = [...TRUE16, ...(waveSize ? ['-mwavefrontsize64'] : [])];
          object = await build('cases.s', kernels.join('\n'), processor, flags);
        });
        chosen.forEach(([title, each], index) =>
          it(title, () => {
            const name = `case${index}`;
            const plain = runCase(gfxProgram(object, name, true), each);
            expect(runCase(gfxProgram(object, name), each)).toEqual(plain);
            expect(heldToEffects(object, name, (held) => runCase(held, each))).toEqual(plain);
          }),
        );
      });
    }
  }
}
