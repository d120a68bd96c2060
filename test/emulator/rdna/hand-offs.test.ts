/** Compiled code in which one wave hands data to another, through a barrier or a flag. */
import { beforeAll, describe, expect, it } from 'vitest';
import { runLaunch } from '../../../emulator/machine/machine.js';
import type { CodeObject } from '../../../emulator/rdna/code-object.js';
import { gfxProgram } from '../../../emulator/rdna/program.js';
import { markAtomics } from '../../../splicer/native/mark-atomics.js';
import { runLlvm } from '../../../support/llvm.js';
import { build, launchOf, PROCESSORS } from './toolchain.js';

/** In each kernel, a thread ends with the number of its partner in the other wave in `out`. */
const SOURCE = `#define GLOBAL __attribute__((address_space(1)))
#define SHARED __attribute__((address_space(3), loader_uninitialized))
#define KERNEL(name) __attribute__((amdgpu_kernel)) void name(GLOBAL int *out, GLOBAL int *global, GLOBAL int *flags)
#define T ((int)__builtin_amdgcn_workitem_id_x())
#define WAVE (T / 32)
#define FENCE(order, ...) __builtin_amdgcn_fence(__ATOMIC_##order, "workgroup", ##__VA_ARGS__)
#define BARRIER __builtin_amdgcn_s_barrier()
#define ATOMIC(operation, order, ...) __scoped_atomic_##operation(__VA_ARGS__, __ATOMIC_##order, __MEMORY_SCOPE_WRKGRP)
#define CLEAR_FLAGS if (T < 2) lds_flags[T] = 0; FENCE(RELEASE); BARRIER; FENCE(ACQUIRE)
SHARED int lds[64], lds_flags[2];

KERNEL(fenced) { global[T] = T; FENCE(RELEASE); BARRIER; FENCE(ACQUIRE); out[T] = global[T ^ 32]; }
KERNEL(bare) { global[T] = T; BARRIER; out[T] = global[T ^ 32]; }
KERNEL(released) { global[T] = T; FENCE(RELEASE); BARRIER; out[T] = global[T ^ 32]; }
KERNEL(lds_only) { global[T] = lds[T] = T; FENCE(RELEASE, "local"); BARRIER; FENCE(ACQUIRE, "local"); out[T] = lds[T ^ 32]; }
KERNEL(exchanged) { ATOMIC(exchange_n, RELAXED, global + T, T) ? __builtin_trap() : 0; FENCE(RELEASE); BARRIER; FENCE(ACQUIRE); out[T] = global[T ^ 32]; }

#define HAND_OVER(data, flag, between) data[T] = T; ATOMIC(store_n, RELEASE, flag + WAVE, 1); between; \\
  while (!ATOMIC(load_n, ACQUIRE, flag + (WAVE ^ 1))) __builtin_amdgcn_s_sleep(1); out[T] = data[T ^ 32]
KERNEL(lds_flag) { CLEAR_FLAGS; HAND_OVER(global, lds_flags, ); }
KERNEL(global_flag) { HAND_OVER(lds, flags, ); }
KERNEL(written_after_flag) { HAND_OVER(lds, flags, lds[T] = T + flags[2]); }
KERNEL(volatile_flag) {
  CLEAR_FLAGS; lds[T] = T; FENCE(RELEASE); ((volatile __attribute__((address_space(3))) int *)lds_flags)[WAVE] = 1;
  while (!((volatile __attribute__((address_space(3))) int *)lds_flags)[WAVE ^ 1]) {}
  FENCE(ACQUIRE); out[T] = lds[T ^ 32];
}
KERNEL(lock) {
  CLEAR_FLAGS;
  if (T % 32 == 0) {
    while (ATOMIC(exchange_n, ACQUIRE, lds_flags, 1)) {}
    global[0]++;
    ATOMIC(store_n, RELEASE, lds_flags, 0);
  }
  out[T] = T ^ 32;
}
KERNEL(counted_loop) {
  lds[T] = T; lds_flags[WAVE] = 3; int sum = 0;
  for (int i = 0; i < ((volatile __attribute__((address_space(3))) int *)lds_flags)[0]; i++) sum += flags[i];
  out[T] = (T ^ 32) + sum;
}

KERNEL(relaxed) { CLEAR_FLAGS; ATOMIC(store_n, RELAXED, lds_flags, T); out[T] = (T ^ 32) + (ATOMIC(load_n, RELAXED, lds_flags + flags[0]) < 0); }
KERNEL(last_one_reads) {
  CLEAR_FLAGS; lds[T] = T;
  out[T] = ATOMIC(fetch_add, ACQ_REL, lds_flags, 1) >= 32 ? lds[T ^ 32] : T ^ 32;
}
KERNEL(unordered_counter) {
  CLEAR_FLAGS; lds[T] = T;
  out[T] = ATOMIC(fetch_add, RELAXED, lds_flags, 1) >= 32 ? lds[T ^ 32] : T ^ 32;
}`;

function findingsOf(object: CodeObject, kernel: string) {
  const buffers = [64, 64, 4].map((words) => new Int32Array(words));
  const launch = launchOf(buffers, [64, 1, 1]);
  const { allocations, findings } = runLaunch(gfxProgram(object, kernel), launch);
  expect([...new Int32Array(allocations[0].buffer)]).toEqual(
    [...Array(64).keys()].map((t) => t ^ 32),
  );
  return [...new Set(findings.map(({ code }) => code))];
}

describe.each(PROCESSORS.flatMap((processor) => ['cu', 'wgp'].map((mode) => [processor, mode])))(
  '%s in %s mode',
  (processor, mode) => {
    const objects = {} as Record<'plain' | 'marked', CodeObject>;
    beforeAll(async () => {
      const flags = ['-O2', '-gline-tables-only', mode === 'cu' ? '-mcumode' : '-mno-cumode'];
      const target = ['--target=amdgcn-amd-amdhsa', `-mcpu=${processor}`, '-nogpulib', '-w'];
      const toIr = [...target, ...flags, '-S', '-emit-llvm', '-xc', '-', '-o', '-'];
      const ir = (await runLlvm('clang', toIr, { input: SOURCE })).toString();
      objects.plain = await build('test.ll', ir, processor, flags);
      objects.marked = await build('test.ll', markAtomics(ir), processor, flags);
    });
    const inWgpMode = (code: string) => (mode === 'wgp' ? [code] : []);

    it.each([
      ['fenced', []],
      ['bare', inWgpMode('store-not-waited')],
      ['released', inWgpMode('cache-not-invalidated')],
      ['lds_only', []],
      ['exchanged', []],
      ['lds_flag', []],
      ['global_flag', []],
      ['volatile_flag', []],
      ['written_after_flag', ['race-read-write']],
      ['counted_loop', ['race-read-write']],
      ['unordered_counter', ['race-read-write']],
    ])('%s', (kernel, expected) => {
      expect(findingsOf(objects.plain, kernel)).toEqual(expected);
      expect(findingsOf(objects.marked, kernel)).toEqual(expected);
    });

    it.each(['relaxed', 'last_one_reads', 'lock'])('%s is right by its marks', (kernel) => {
      expect(findingsOf(objects.marked, kernel)).toEqual([]);
    });

    it('the marks change no instruction', () => {
      const [plain, marked] = [objects.plain, objects.marked].map(({ listings }) => listings[32]);
      expect(marked?.words).toEqual(plain?.words);
    });
  },
);
