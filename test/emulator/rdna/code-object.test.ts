import { beforeAll, describe, expect, it } from 'vitest';
import { runLaunch } from '../../../emulator/machine/machine.js';
import { readCodeObject, type CodeObject } from '../../../emulator/rdna/code-object.js';
import { supportedGfxInstructions } from '../../../emulator/rdna/opcodes/index.js';
import { gfxProgram } from '../../../emulator/rdna/program.js';
import { tryLlvm } from '../../../support/llvm.js';
import { build, launchOf, link, PROCESSORS } from './toolchain.js';

const SOURCE = `#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device))
extern __attribute__((shared)) int cells[];
KERNEL racy(int *out) {
  cells[0] = __builtin_amdgcn_workitem_id_x();
}
DEVICE int first = 7, second = 8;
DEVICE int *pointers[] = {&first, &second};
KERNEL __attribute__((amdgpu_flat_work_group_size(1, 64))) surroundings(int *out) {
  const int *hidden = (const int *)__builtin_amdgcn_implicitarg_ptr();
  const int values[] = {
      (int)__builtin_amdgcn_workitem_id_x(), (int)__builtin_amdgcn_workitem_id_y(),
      (int)__builtin_amdgcn_workitem_id_z(), (int)__builtin_amdgcn_workgroup_id_x(),
      (int)__builtin_amdgcn_workgroup_id_y(), (int)__builtin_amdgcn_workgroup_id_z(),
      __builtin_amdgcn_workgroup_size_y(), (int)__builtin_amdgcn_grid_size_z(), hidden[1],
      *pointers[__builtin_amdgcn_workitem_id_x() & 1]};
  for (int i = 0; i < 10; i++) out[i] = values[i];
}`;

const HIP = ['-x', 'hip', '--cuda-device-only', '--no-gpu-bundle-output', '-nogpuinc'];

function compileHip(processor: string, flags: string[]) {
  const args = [...HIP, `--offload-arch=${processor}`, '-nogpulib', ...flags, '-', '-o', '-'];
  return tryLlvm('clang', args, { input: SOURCE });
}

describe.each([
  ['gfx1100', '-O0'],
  ['gfx1151', '-O2'],
  ['gfx1201', '-O2'],
])('a HIP module for %s at %s', (processor, level) => {
  let object: CodeObject;
  beforeAll(async () => {
    const { stdout, stderr } = await compileHip(processor, [level, '-gline-tables-only']);
    expect(stderr).toBe('');
    object = structuredClone(await readCodeObject(stdout, 'module.hsaco'));
  });
  const out = [new Int32Array(10)];

  it('knows its processor and kernels', () => {
    expect(object.processor).toBe(processor);
    expect(object.kernels.map(({ name }) => name)).toEqual(['racy', 'surroundings']);
  });

  it('gives a kernel its ids, hidden arguments and relocated variables', () => {
    const launch = launchOf(out, [2, 3, 4], { grid: [5, 6, 7] });
    const { allocations } = runLaunch(gfxProgram(object, 'surroundings'), launch);
    expect([...new Int32Array(allocations[0].buffer)]).toEqual([1, 2, 3, 4, 5, 6, 3, 28, 6, 8]);
  });

  it('names the source line and the instruction in a finding', () => {
    const launch = launchOf(out, [64, 1, 1], { dynamicSharedBytes: 4 });
    const { findings } = runLaunch(gfxProgram(object, 'racy'), launch);
    expect(findings).toMatchObject([
      {
        code: 'race-write-write',
        location: { line: 5, text: expect.stringMatching(/_store_b32/) },
      },
    ]);
  });

  it('refuses a launch that does not fit the kernel', () => {
    const program = gfxProgram(object, 'surroundings');
    expect(() => runLaunch(program, launchOf([], [1, 1, 1]))).toThrow(
      'module.hsaco: surroundings takes 8 bytes of arguments, but the launch has 0',
    );
    expect(() => runLaunch(program, launchOf(out, [65, 1, 1]))).toThrow(
      'module.hsaco: surroundings allows 64 threads in a block, but the launch has 65',
    );
    expect(() => gfxProgram(object, 'other')).toThrow("there is no kernel named 'other'");
  });
});

describe('reading a code object', () => {
  const FUNCTION = 'int f(int a) { return a + 1; }';
  const failure = (status: number, message: string) => ({
    status,
    message: expect.stringContaining(`x.hsaco: ${message}`),
  });
  const read = (bytes: Uint8Array) => expect(readCodeObject(bytes, 'x.hsaco')).rejects;

  it('refuses other files, and one that is cut short', async () => {
    const whole = await link('f.c', FUNCTION, 'gfx1100');
    await read(new Uint8Array(0)).toMatchObject(failure(2, 'not an AMD code object'));
    await read(whole.subarray(1)).toMatchObject(failure(2, 'not an AMD code object'));
    for (const length of [64, 600, whole.length - 40]) {
      await read(whole.subarray(0, length)).toMatchObject(
        failure(2, 'the code object is cut short'),
      );
    }
  });

  it('refuses one that is not linked, and one for another processor', async () => {
    const target = ['--target=amdgcn-amd-amdhsa', '-mcpu=gfx1100', '-nogpulib'];
    const { stdout } = await tryLlvm('clang', [...target, '-c', '-xc', '-', '-o', '-'], {
      input: FUNCTION,
    });
    await read(stdout).toMatchObject(failure(2, 'the code object is not linked'));
    await read(await link('f.c', FUNCTION, 'gfx1030')).toMatchObject(
      failure(3, 'the code is not for a gfx11'),
    );
  });

  it('names a symbol that nothing defines', async () => {
    const source = `extern __attribute__((visibility("default"))) int elsewhere;
      __attribute__((amdgpu_kernel)) void k(void) { elsewhere = 1; }`;
    const program = gfxProgram(await build('k.c', source, 'gfx1201'), 'k');
    expect(() => runLaunch(program, launchOf([], [1, 1, 1]))).toThrow(
      "'elsewhere' is used but not defined",
    );
  });
});

it('lists only instructions that gfx11 or gfx12 has', async () => {
  const unknownTo = async (processor: string) => {
    const args = [
      '--target=amdgcn-amd-amdhsa',
      `-mcpu=${processor}`,
      '-c',
      '-xassembler',
      '-',
      '-o',
      '-',
    ];
    const { stderr } = await tryLlvm('clang', args, { input: supportedGfxInstructions.join('\n') });
    const errors = stderr.matchAll(
      /:(\d+):\d+: error: (?:invalid instruction|instruction not supported)/g,
    );
    return [...errors].map(([, line]) => supportedGfxInstructions[Number(line) - 1]);
  };
  const [notInGfx11, notInGfx12] = [await unknownTo(PROCESSORS[0]), await unknownTo(PROCESSORS[1])];
  expect(notInGfx11).toContain('s_wait_loadcnt');
  // This one exists only as a half of a dual instruction.
  expect(notInGfx11.filter((name) => notInGfx12.includes(name))).toEqual(['v_dot2acc_f32_bf16']);
});
