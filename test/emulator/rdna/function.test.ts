import { beforeAll, describe, expect, it } from 'vitest';
import type { ExternalFunction, Program } from '../../../emulator/machine/kernel.js';
import type { Dim3 } from '../../../emulator/machine/launch.js';
import { Machine } from '../../../emulator/machine/machine.js';
import type { CodeObject } from '../../../emulator/rdna/code-object.js';
import { gfxFunction, type GfxFunctionOptions } from '../../../emulator/rdna/function.js';
import { build, launchOf, PROCESSORS } from './toolchain.js';

const SHAPES = [
  [1, 1],
  [31, 32],
  [32, 32],
  [30, 33],
  [31, 33],
  [96, 7],
  [5, 96],
  [97, 101],
];
const CALLER_STACK_BYTES = 48;

function returning(values: string[]) {
  const type = `[${values.length} x i32]`;
  const inserts = values.map(
    (value, i) => `%r${i} = insertvalue ${type} ${i ? `%r${i - 1}` : 'poison'}, i32 ${value}, ${i}`,
  );
  return `${inserts.join('\n')}\nret ${type} %r${values.length - 1}`;
}

/** Result j is argument (m - 1 - j) mod m, plus j. It goes through a stack array on the way. */
function shuffle(m: number, n: number) {
  const results = Array.from({ length: n }, (_, j) => j);
  const sums = results.map(
    (j) => `%x${j} = extractvalue [${m} x i32] %a, ${m - 1 - (j % m)}
      store volatile i32 %x${j}, ptr addrspace(5) %slot
      %y${j} = load volatile i32, ptr addrspace(5) %slot
      %s${j} = add i32 %y${j}, ${j}`,
  );
  return `define [${n} x i32] @shuffle_${m}_${n}([${m} x i32] %a) {
    %slot = alloca i32, addrspace(5)
    ${sums.join('\n')}
    ${returning(results.map((j) => `%s${j}`))}
  }`;
}

const IDS = ['workitem.id', 'workgroup.id'].flatMap((id) =>
  [...'xyz'].map((axis) => `${id}.${axis}`),
);

const MODULE = `
@table = addrspace(1) externally_initialized global i32 0
${SHAPES.map(([m, n]) => shuffle(m, n)).join('\n')}
define [9 x i32] @surroundings() {
  ${IDS.map((id) => `%${id} = call i32 @llvm.amdgcn.${id}()`).join('\n')}
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %widthAt = getelementptr i32, ptr addrspace(4) %packet, i32 3
  %width = load i32, ptr addrspace(4) %widthAt
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %blocks = load i32, ptr addrspace(4) %hidden
  %variable = load i32, ptr addrspace(1) @table
  ${returning([...IDS.map((id) => `%${id}`), '%width', '%blocks', '%variable'])}
}
define [2 x i32] @double([1 x i32] %a) "denormal-fp-math"="dynamic" {
  %bits = extractvalue [1 x i32] %a, 0
  %single = bitcast i32 %bits to float
  %singleSum = fadd float %single, %single
  %singleBits = bitcast float %singleSum to i32
  %pair = bitcast i32 %bits to <2 x half>
  %pairSum = fadd <2 x half> %pair, %pair
  %pairBits = bitcast <2 x half> %pairSum to i32
  ${returning(['%singleBits', '%pairBits'])}
}`;

interface Call {
  lanes?: number;
  argument?: (word: number, lane: number) => number;
  block?: Dim3;
  grid?: Dim3;
}

/** Calls the function from every warp of the last block, and returns the last warp's results. */
function call(external: ExternalFunction, options: Call) {
  const { lanes = -1, argument = () => 0, block = [32, 1, 1], grid = [1, 1, 1] } = options;
  const argumentWords = Int32Array.from({ length: 32 * external.argumentWords }, (_, at) =>
    argument(at >> 5, at & 31),
  );
  const resultWords = new Int32Array(32 * external.resultWords);
  const caller: Program = {
    load(device) {
      const loaded = external.load(device);
      return {
        waveSize: 32,
        sharedBytes: loaded.sharedEnd,
        privateBytes: CALLER_STACK_BYTES + loaded.privateBytes,
        createWave(context) {
          const callee = loaded.createCallee(context);
          const start = () =>
            callee.start({ lanes, argumentWords, resultWords, stackOffset: CALLER_STACK_BYTES });
          return { ...callee, start };
        },
      };
    },
  };
  const machine = new Machine(caller, launchOf([], block, { grid }));
  machine.device.setVariable('table', Uint8Array.of(77, 0, 0, 0));
  machine.runBlock(grid[0] * grid[1] * grid[2] - 1);
  machine.release();
  expect(machine.findings()).toEqual([]);
  return (lane: number) => [...resultWords].filter((_, at) => at % 32 === lane);
}

describe.each(PROCESSORS)('calls into %s code', (processor) => {
  let object: CodeObject;
  beforeAll(async () => {
    object = await build('callee.ll', MODULE, processor, ['-O1']);
  });

  function callee(name: string, m: number, n: number, rest: Partial<GfxFunctionOptions> = {}) {
    return gfxFunction(object, name, {
      argumentWords: m,
      resultWords: n,
      sharedEnd: 0,
      privateBytes: 512,
      denormals: { f32: 'preserve', f16AndF64: 'preserve' },
      ...rest,
    });
  }

  it.each(SHAPES)('passes %i words in and %i out', (m, n) => {
    const argument = (word: number, lane: number) => 1000 * word + 1_000_000 * lane;
    const results = call(callee(`shuffle_${m}_${n}`, m, n), { argument, lanes: 0x80000021 });
    for (const lane of [0, 5, 31]) {
      const expected = Array.from({ length: n }, (_, j) => argument(m - 1 - (j % m), lane) + j);
      expect(results(lane)).toEqual(expected);
    }
  });

  it('gives ids, the dispatch packet, hidden arguments and variables', () => {
    const results = call(callee('surroundings', 0, 9), { block: [8, 2, 4], grid: [5, 3, 2] });
    expect(results(29)).toEqual([5, 1, 3, 4, 2, 1, 40, 5, 77]);
  });

  it.each([
    ['preserve', 'flush', [6, 0]],
    ['flush', 'preserve', [0, 6]],
  ] as const)('runs with f32 subnormals set to %s and f16 ones to %s', (f32, f16AndF64, sums) => {
    const external = callee('double', 1, 2, { denormals: { f32, f16AndF64 } });
    expect(call(external, { argument: () => 3 })(0)).toEqual(sums);
  });

  it('names a function that is not there', () => {
    expect(() => callee('absent', 0, 0)).toThrow("test.hsaco: there is no function named 'absent'");
  });
});
