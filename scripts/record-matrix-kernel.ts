/** Runs one `mma` form on a card, a warp to a block. */
import { parsePtx } from '../ptx/syntax/parse.js';
import { describeProductForm, type ProductForm } from '../emulator/numerics/matrix/product-form.js';
import { ascending } from '../emulator/numerics/matrix/summation.js';
import type { Card } from '../oracle/backends/cuda-driver.js';
import { LANES, registerCounts } from './record-matrix-cases.js';

const REGISTER_BYTES = 4 * LANES;

function kernelText(form: ProductForm): string {
  const counts = registerCounts(form);
  const inputs = counts.a + counts.b + counts.c;
  const wide = form.a === 'f64';
  const list = (first: number, count: number): string => {
    const step = wide ? 2 : 1;
    const names = ascending(count / step).map((n) => `${wide ? '%f' : '%r'}${first + step * n}`);
    return `{${names.join(', ')}}`;
  };
  const pairs = (first: number, count: number): number[] =>
    wide ? ascending(count / 2).map((n) => first + 2 * n) : [];
  const operands = [
    list(inputs, counts.d),
    list(0, counts.a),
    list(counts.a, counts.b),
    list(counts.a + counts.b, counts.c),
  ];
  const pointer = (name: string, registers: number): string[] => [
    `ld.param.u64 %${name}, [${name}];`,
    `mad.lo.u32 %word, %warp, ${registers * LANES}, %lane;`,
    `mad.wide.u32 %${name}, %word, 4, %${name};`,
  ];
  return [
    '.version 8.7',
    '.target sm_90',
    '.address_size 64',
    '.visible .entry multiply(.param .u64 inputs, .param .u64 results) {',
    '.reg .b32 %r<48>, %warp, %lane, %word;',
    '.reg .b64 %inputs, %results;',
    '.reg .f64 %f<48>;',
    'mov.u32 %warp, %ctaid.x;',
    'mov.u32 %lane, %tid.x;',
    ...pointer('inputs', inputs),
    ...pointer('results', counts.d),
    ...ascending(inputs).map((n) => `ld.b32 %r${n}, [%inputs+${n * REGISTER_BYTES}];`),
    ...pairs(0, inputs).map((n) => `mov.b64 %f${n}, {%r${n}, %r${n + 1}};`),
    `${describeProductForm(form).replace('mma', 'mma.sync.aligned')} ${operands.join(', ')};`,
    ...pairs(inputs, counts.d).map((n) => `mov.b64 {%r${n}, %r${n + 1}}, %f${n};`),
    ...ascending(counts.d).map((n) => `st.b32 [%results+${n * REGISTER_BYTES}], %r${inputs + n};`),
    'ret;',
    '}',
  ].join('\n');
}

/** The returned function is the card's counterpart of `emulatedResults`. */
export function loadOnCard(card: Card, form: ProductForm): (inputs: Uint32Array) => Uint32Array {
  const module = card.loadModule(parsePtx(kernelText(form), describeProductForm(form)));
  const { a, b, c, d } = registerCounts(form);
  return (inputs) => {
    const warps = inputs.length / ((a + b + c) * LANES);
    const source = card.allocate(inputs.byteLength);
    const results = card.allocate(warps * d * REGISTER_BYTES);
    source.upload(new Uint8Array(inputs.buffer));
    module.launch({
      kernel: 'multiply',
      grid: [warps, 1, 1],
      block: [LANES, 1, 1],
      dynamicSharedBytes: 0,
      args: new Uint8Array(BigUint64Array.of(source.address, results.address).buffer),
    });
    const words = new Uint32Array(results.download().buffer);
    source.free();
    results.free();
    return words;
  };
}
