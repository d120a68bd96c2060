/** Times each matrix form's SIMD path against its plain definition: `npx tsx bench/numerics.ts`. */
import { Arena, heapU32 } from '../emulator/simd/heap.js';
import type { Element } from '../emulator/numerics/matrix/elements.js';
import {
  describeProductForm,
  type MmaFunction,
  type ProductForm,
} from '../emulator/numerics/matrix/product-form.js';
import { mmaFor, plainMma } from '../emulator/numerics/matrix/mma.js';
import type { Wmma, WmmaForm } from '../emulator/numerics/matrix/wmma-form.js';
import { plainWmma, wmmaFor } from '../emulator/numerics/matrix/wmma.js';
import { describeProfile, parseProfile, type Profile } from '../emulator/numerics/profile.js';
import { fillOperand, type Flavour } from '../scripts/record-matrix-operands.js';
import { Random } from '../support/random.js';
import { DEFAULT_TARGETS, parseTarget } from '../support/target.js';

const REGISTERS = 8;
const REGISTER_BYTES = 128;
const BATCHES = 40;

const arena = new Arena();
const [a, b, c, d] = Array.from({ length: 4 }, () => {
  const first = arena.allocate(REGISTERS * REGISTER_BYTES);
  return Array.from({ length: REGISTERS }, (_, index) => first + index * REGISTER_BYTES);
});

interface Case {
  readonly name: string;
  readonly input: Element | 'f64';
  readonly accumulator: Element | 'f64';
  readonly fast: () => void;
  readonly plain: () => void;
}

function mmaCase(profile: Profile, form: ProductForm): Case {
  const call = (mma: MmaFunction) => () => mma(d, a, b, c);
  return {
    name: `${describeProductForm(form)}, ${describeProfile(profile)}`,
    input: form.a,
    accumulator: form.c,
    fast: call(mmaFor(profile, form)),
    plain: call(plainMma(profile, form)),
  };
}

function wmmaCase(family: WmmaForm['family'], input: WmmaForm['a']): Case {
  const form: WmmaForm = { family, waveSize: 32, k: 16, a: input, b: input, accumulator: 'f32' };
  const call = (wmma: Wmma) => () => wmma(d[0], a[0], b[0], c[0]);
  const name = `WMMA f32 from ${input}, ${family}`;
  return {
    name,
    input,
    accumulator: 'f32',
    fast: call(wmmaFor(form)),
    plain: call(plainWmma(form)),
  };
}

function fill({ input, accumulator }: Case, flavour: Flavour): void {
  const random = new Random(1);
  for (const operand of [a, b, c]) {
    const words = heapU32.subarray(operand[0] / 4, (operand[0] + REGISTERS * REGISTER_BYTES) / 4);
    fillOperand(words, random, operand === c ? accumulator : input, flavour, operand === c);
  }
}

/** Microseconds a call in the quickest batch, which leaves out warm-up and other processes. */
function time(run: () => void, calls: number): number {
  let best = Infinity;
  for (let batch = 0; batch < BATCHES; batch++) {
    const start = performance.now();
    for (let call = 0; call < calls; call++) run();
    best = Math.min(best, performance.now() - start);
  }
  return (1000 * best) / calls;
}

const E4M3: ProductForm = { shape: 'm16n8k32', a: 'e4m3', b: 'e4m3', c: 'f16', d: 'f16' };
const F16: ProductForm = { shape: 'm16n8k16', a: 'f16', b: 'f16', c: 'f16', d: 'f16' };
const profiles = [
  ...DEFAULT_TARGETS.map((name) => parseProfile('zluda', { target: parseTarget(name) })),
  parseProfile('sm_90'),
  parseProfile('exact'),
];
const cases = [
  ...profiles.map((profile) => mmaCase(profile, E4M3)),
  ...profiles.filter((_, index) => index !== 2).map((profile) => mmaCase(profile, F16)),
  wmmaCase('gfx11', 'f16'),
  wmmaCase('gfx12', 'f16'),
  wmmaCase('gfx12', 'e4m3'),
];

console.log('| Instruction | gentle, µs | harsh, µs | times faster than plain |');
console.log('|---|---|---|---|');
for (const item of cases) {
  fill(item, 'harsh');
  const harsh = time(item.fast, 500);
  fill(item, 'gentle');
  const gentle = time(item.fast, 500);
  const ratio = time(item.plain, 2) / gentle;
  console.log(
    `| ${item.name} | ${gentle.toFixed(1)} | ${harsh.toFixed(1)} | ${ratio.toFixed(0)} |`,
  );
}
