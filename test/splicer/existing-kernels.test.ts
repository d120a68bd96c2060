/** Kernels that were not written for splice: prebuilt, on ROCm's headers, or on ZLUDA's library. */
import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { buffer, check, seededLaunch } from '../../dist/index.js';
import { runLlvm } from '../../support/llvm.js';
import { temporaryProject } from '../support/cli.js';
import { tripleProject } from '../support/triple-project.js';
import { wholeProject } from '../support/whole-project.js';

const NO_TAPS = { verdict: 'bit-exact', partial: ['buffers only: the native code has no taps'] };
const UNTAPPED_SOURCE = { verdict: 'inconclusive', gaps: [{ code: 'stage-not-tapped' }] };
const BITCODE = ['-fgpu-rdc', '-emit-llvm', '-c'];

const scaleSource = (head: string, sum = 'product + x[index]') => `${head}
  extern "C" __attribute__((global)) void scale(const float* x, const float* weights, float* y) {
    const unsigned index = (BLOCK * 2 + WARP) * 32 + LANE;
    const float product = x[index] * weights[LANE];
    y[index] = ${sum};
  }`;

const BUILTINS = `
  #define BLOCK __builtin_amdgcn_workgroup_id_x()
  #define WARP __builtin_amdgcn_workitem_id_z()
  #define LANE __builtin_amdgcn_workitem_id_x()`;

/** As a user's own build would, with nothing of splice's. */
async function compile(source: string, processor: string, output: string, flags: string[] = []) {
  const device = ['--cuda-device-only', '--no-gpu-bundle-output', `--offload-arch=${processor}`];
  const plain = ['-nogpuinc', '-nogpulib', '-O3', '-ffp-contract=off'];
  await runLlvm('clang', ['-x', 'hip', ...device, ...plain, ...flags, '-', '-o', output], {
    input: source,
  });
}

describe.each([
  ['hsaco', []],
  ['bc', BITCODE],
])('a prebuilt .%s for a whole kernel', (extension, flags) => {
  it('is checked on its buffers, for the processor that it was built for', async () => {
    const project = wholeProject().withNative(`'{processor}.${extension}'`);
    await compile(scaleSource(BUILTINS), 'gfx1100', project.at(`gfx1100.${extension}`), flags);
    const wrong = scaleSource(BUILTINS, '__builtin_fmaf(x[index], weights[LANE], x[index])');
    await compile(wrong, 'gfx1201', project.at(`gfx1201.${extension}`), flags);
    const { reports } = await project.check({ entry: 'scale', targets: ['gfx1100', 'gfx1201'] });
    expect(reports.map(({ check }) => check)).toMatchObject([NO_TAPS, { verdict: 'failed' }]);

    project.edit('recipe.ts', '{processor}', 'gfx1100');
    expect(await project.failure({ targets: ['gfx1201'] })).toMatchObject({
      status: 2,
      message: 'this was built for gfx1100, not gfx1201',
    });
  });

  it('is refused if it is something else', async () => {
    const project = wholeProject().withNative(`'notes.${extension}'`);
    fs.writeFileSync(project.at(`notes.${extension}`), 'not code');
    const location = { file: project.at(`notes.${extension}`) };
    expect(await project.failure()).toMatchObject({ status: 2, location });
  });
});

describe('prebuilt bitcode for a cut', () => {
  const callee = (parameter: string, factor: number) => `
    extern "C" __attribute__((device)) void times_three(const float (&x)[1], ${parameter}) {
      y[0] = x[0] * ${factor};
    }`;
  const checkWith = async (source: string, flags: string[] = []) => {
    const project = await tripleProject();
    const recipe = project.read('recipe.ts').replace(/source: .*? }/, "source: 'mine.bc' }");
    fs.writeFileSync(project.at('recipe.ts'), recipe);
    await compile(source, 'gfx1100', project.at('mine.bc'), [...BITCODE, ...flags]);
    return (await project.apply('check', { zluda: 'none' })).report.check;
  };

  it('is called through the adapter, with or without debug data', async () => {
    expect(await checkWith(callee('float (&y)[1]', 3))).toMatchObject(NO_TAPS);
    expect(await checkWith(callee('float (&y)[1]', 4), ['-g'])).toMatchObject({
      verdict: 'failed',
    });
  });

  it("must have the cut's signature", async () => {
    await expect(checkWith(callee('float (&y)[2]', 3))).rejects.toThrow(
      'parameter 2 of times_three',
    );
  });
});

describe("ROCm's headers", () => {
  const source = scaleSource(
    `#include <hip/hip_runtime.h>
     #define BLOCK blockIdx.x
     #define WARP threadIdx.z
     #define LANE threadIdx.x`,
    '__ocml_fma_f32(1, product, x[index])',
  );
  const projectOn = (rocm: string) => {
    const project = wholeProject().withNative(`'mine.hip', rocm: ${JSON.stringify(rocm)}`);
    fs.writeFileSync(project.at('mine.hip'), source);
    return project;
  };
  const verdictOf = async (project) => (await project.check({ entry: 'scale' })).reports[0].check;

  it('are used with their device libraries, whose changes the cache sees', async () => {
    const rocm = temporaryProject({
      'share/hip/version': 'HIP_VERSION_MAJOR=3\nHIP_VERSION_MINOR=5\nHIP_VERSION_PATCH=0\n',
      'include/hip/hip_runtime.h': `
        struct Position { unsigned x, z; };
        #define blockIdx Position{__builtin_amdgcn_workgroup_id_x()}
        #define threadIdx Position{__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_z()}
        extern "C" __attribute__((device)) float __ocml_fma_f32(float, float, float);`,
      'amdgcn/bitcode/.keep': '',
    });
    const writeLibrary = async (name: string, text: string) => {
      const input = `target triple = "amdgcn-amd-amdhsa"\n${text}`;
      fs.writeFileSync(
        `${rocm}/amdgcn/bitcode/${name}.bc`,
        await runLlvm('opt', ['-o', '-'], { input }),
      );
    };
    const writeFma = (operation: string) =>
      writeLibrary(
        'ocml',
        `define float @__ocml_fma_f32(float %one, float %a, float %b) {
           %result = ${operation} float %a, %b
           ret float %result
         }`,
      );
    await writeLibrary('ockl', '');
    const switches = 'unsafe_math finite_only correctly_rounded_sqrt wavefrontsize64 daz_opt'.split(
      ' ',
    );
    const controls = switches.flatMap((name) => [`${name}_on`, `${name}_off`]);
    for (const name of [...controls, 'isa_version_1100', 'abi_version_500']
      .map((each) => `oclc_${each}`)
      .concat('opencl')) {
      fs.copyFileSync(`${rocm}/amdgcn/bitcode/ockl.bc`, `${rocm}/amdgcn/bitcode/${name}.bc`);
    }

    const project = projectOn(rocm);
    await writeFma('fadd');
    expect(await verdictOf(project)).toMatchObject(UNTAPPED_SOURCE);
    await writeFma('fsub');
    expect(await verdictOf(project)).toMatchObject({ verdict: 'failed' });
  });

  it('that are missing are named', async () => {
    expect(await projectOn('nowhere').failure()).toMatchObject({ status: 3, code: 'rocm-missing' });
  });
});

describe("calls into ZLUDA's support library", () => {
  const declare = (name: string, result: string, parameters: string) =>
    `extern "C" __device__ ${result} __zluda_ptx_impl_${name}(${parameters});`;
  const WORDS = (count: number) => Array(count).fill('uint32_t').join();
  const form = (
    name: string,
    result: string,
    parameters: string,
    operands: string,
    ptx: string,
  ) => ({
    declaration: declare(name, result, parameters),
    call: `__zluda_ptx_impl_${name}(${operands})`,
    ptx,
  });
  const FORMS = [
    ...['tid', 'ntid', 'ctaid', 'nctaid'].flatMap((register) =>
      [...'xyz'].map((axis, index) =>
        form(
          `sreg_${register}`,
          'uint32_t',
          'uint8_t',
          `${index}`,
          `mov.u32 d, %${register}.${axis};`,
        ),
      ),
    ),
    ...['laneid', 'lanemask_lt', 'lanemask_le', 'lanemask_ge'].map((register) =>
      form(`sreg_${register}`, 'uint32_t', '', '', `mov.u32 d, %${register};`),
    ),
    form('activemask', 'uint32_t', '', '', 'activemask.b32 d;'),
    form('bfe_u32', 'uint32_t', WORDS(3), 'a, position, length', 'bfe.u32 d, a, position, length;'),
    form('bfe_s32', 'int', WORDS(3), 'a, position, length', 'bfe.s32 d, a, position, length;'),
    form(
      'bfi_b32',
      'uint32_t',
      WORDS(4),
      'a, b, position, length',
      'bfi.b32 d, a, b, position, length;',
    ),
    form('prmt_b32', 'uint32_t', WORDS(3), 'a, b, c', 'prmt.b32 d, a, b, c;'),
    ...['up', 'down', 'bfly', 'idx'].flatMap((mode) => {
      const shuffle = `shfl.sync.${mode}.b32 d|p, a, b, c, -1;`;
      const withFlag = form(
        `shfl_sync_${mode}_b32_pred`,
        'Vector<uint32_t, 2>',
        WORDS(4),
        'a, b, c, -1',
        `${shuffle} selp.b32 d, 1, 0, p;`,
      );
      return [
        form(`shfl_sync_${mode}_b32`, 'uint32_t', WORDS(4), 'a, b, c, -1', shuffle),
        { ...withFlag, call: `${withFlag.call}.y` },
      ];
    }),
    form(
      'vote_sync_ballot_b32',
      'uint32_t',
      'bool, uint32_t',
      'a < b, -1',
      'setp.lt.u32 p, a, b; vote.sync.ballot.b32 d, p, -1;',
    ),
    ...[
      ['any', 'lt', '<'],
      ['all', 'ge', '>='],
    ].map(([mode, name, operator]) =>
      form(
        `vote_sync_${mode}_pred`,
        'bool',
        'bool, uint32_t',
        `a ${operator} 0x8000000, -1`,
        `setp.${name}.u32 p, a, 0x8000000; vote.sync.${mode}.pred p, p, -1; selp.b32 d, 1, 0, p;`,
      ),
    ),
    ...['rcp', 'rsqrt', 'sqrt', 'ex2', 'lg2'].map((name) =>
      form(
        `${name}_approx_f32`,
        'float',
        'float',
        'bit_cast<float>(positive)',
        `${name}.approx.f32 d, positive;`,
      ),
    ),
    form(
      'div_full_f32',
      'float',
      'float, float',
      'bit_cast<float>(positive), bit_cast<float>(a >> 2)',
      'shr.u32 d, a, 2; div.full.f32 d, positive, d;',
    ),
  ];
  const THREADS = 2 * 3 * 64;

  const PTX = `.version 8.0\n.target sm_80\n.address_size 64
    .visible .entry forms(.param .u64 inputs, .param .u64 outputs) {
      .reg .b32 a, b, c, d, position, length, positive;
      .reg .b64 input, output;
      .reg .pred p;
      mov.u32 a, %ctaid.z; mov.u32 b, %ctaid.y; mad.lo.u32 d, a, 3, b;
      mov.u32 a, %tid.y; mad.lo.u32 d, d, 2, a;
      mov.u32 a, %tid.x; mad.lo.u32 d, d, 32, a;
      ld.param.u64 input, [inputs]; mad.wide.u32 input, d, 12, input;
      ld.param.u64 output, [outputs]; mad.wide.u32 output, d, 4, output;
      ld.global.b32 a, [input]; ld.global.b32 b, [input+4]; ld.global.b32 c, [input+8];
      and.b32 position, b, 0x13f; and.b32 length, c, 0x13f; shr.u32 positive, b, 2;
      ${FORMS.map(({ ptx }, index) => `${ptx} st.global.b32 [output+${4 * THREADS * index}], d;`).join('\n')}
      bar.sync 0;
      ret;
    }`;
  const NATIVE = `#include <splice/override.h>
    using namespace splice;
    ${FORMS.map(({ declaration }) => declaration).join('\n')}
    ${declare('bar_sync', 'void', 'uint32_t')}
    __device__ uint32_t bits(float value) { return bit_cast<uint32_t>(value); }
    __device__ uint32_t bits(auto value) { return value; }
    SPLICE_KERNEL(64) forms(const uint32_t* inputs, uint32_t* outputs) {
      const uint32_t block = block_index().z * 3 + block_index().y;
      const uint32_t thread = (block * 2 + thread_index().y) * 32 + thread_index().x;
      const uint32_t a = inputs[3 * thread], b = inputs[3 * thread + 1], c = inputs[3 * thread + 2];
      const uint32_t position = b & 0x13f, length = c & 0x13f, positive = b >> 2;
      ${FORMS.map(({ call }, index) => `outputs[${THREADS * index} + thread] = bits(${call});`).join('\n')}
      __zluda_ptx_impl_bar_sync(0);
    }`;

  const checkForms = (native: string, targets: string[]) =>
    check(
      {
        name: 'forms',
        module: 'forms.ptx',
        native: { source: 'forms.hip' },
        kernels: [{ entry: 'forms' }],
        launch: seededLaunch({
          kernel: 'forms',
          grid: [1, 3, 2],
          block: [32, 2, 1],
          parameters: [
            buffer('inputs', 'u32', 3 * THREADS),
            buffer('outputs', 'u32', FORMS.length * THREADS),
          ],
        }),
      },
      { folder: temporaryProject({ 'forms.ptx': PTX, 'forms.hip': native }), targets, jobs: 1 },
    );

  it('give the results of their PTX instructions', async () => {
    const { reports } = await checkForms(NATIVE, ['gfx1100', 'gfx1201']);
    expect(reports.flatMap(({ check }) => check!.runs.flatMap(({ problems }) => problems))).toEqual(
      [],
    );
    expect(reports.map(({ check }) => check)).toMatchObject([NO_TAPS, NO_TAPS]);
  });

  it('resolve in the callee of a cut', async () => {
    const project = await tripleProject();
    project
      .editNative('using namespace', `${declare('sreg_laneid', 'uint32_t', '')}\nusing namespace`)
      .edit('native.hip', 'lane_index()', '__zluda_ptx_impl_sreg_laneid()');
    const { report } = await project.apply('check', { zluda: 'none' });
    expect(report.check).toMatchObject({ verdict: 'bit-exact', partial: [] });
  });

  it('that splice lacks are refused in a build', async () => {
    const declaration = 'extern "C" __device__ uint32_t __ockl_popcount_u32(uint32_t);';
    const project = (await tripleProject())
      .editNative('using namespace', `${declaration}\nusing namespace`)
      .edit('native.hip', 'in.x * 3', 'in.x * __ockl_popcount_u32(7)');
    await expect(project.apply('build', { zluda: 'none' })).rejects.toThrow('has no version of');
  });

  it.each([
    ['bar_sync', 'bar_synch', 'splice has no version of __zluda_ptx_impl_bar_synch'],
    ['bar_sync(uint32_t)', 'bar_sync(uint64_t)', 'is declared as void (i64), but it is void (i32)'],
  ])('with `%s` as `%s` are refused', async (before, after, message) => {
    await expect(checkForms(NATIVE.replaceAll(before, after), ['gfx1100'])).rejects.toThrow(
      message,
    );
  });
});

it.each([
  [
    'extern __shared__ float room[];\n  room[lane_index()] = in.x;',
    'cannot declare extern __shared__',
  ],
  [
    'extern __device__ void elsewhere();\n  elsewhere();',
    'could not turn this source into machine code',
  ],
])('a callee that could never be checked is not built: %s', async (statements, message) => {
  const project = await tripleProject();
  project.editNative('  y[0] =', `  ${statements}\n  y[0] =`);
  await expect(project.apply('build', { zluda: 'none' })).rejects.toThrow(message);
});
