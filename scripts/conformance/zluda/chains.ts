/**
 * Short chains of float instructions, which LLVM may merge or simplify. No card records these:
 * they matter only to ZLUDA.
 */
import { valuesOf, widthOf, type Form } from '../form.js';
import { spellings } from '../spellings.js';
import type { Values } from '../values.js';

/** In a step, `X` is what the step before gave, `Y` its result, and `N` a new input. */
type Step = string;

function resultType(step: Step): string {
  const parts = step.split(' ')[0].split('.');
  if (parts[0] === 'setp') return 'pred';
  return parts.at(parts[0] === 'cvt' ? -2 : -1) ?? '';
}

function sourceType(step: Step): string {
  return step.split(' ')[0].split('.').at(-1) ?? '';
}

/** `P` is what the step before the last gave. */
function chain(...steps: readonly Step[]): Form {
  const inputs: string[] = [];
  const statements = steps.map((step, index) => {
    const result = index === steps.length - 1 ? '%d0' : `%t${index}`;
    const declaration = result === '%d0' ? '' : `.reg .b${widthOf(resultType(step))} ${result};`;
    const earlier = (back: number): string => (index < back ? '%a0' : `%t${index - back}`);
    const text = step
      .replace(/\bN\b/g, () => `%a${inputs.push(sourceType(step)) - 1}`)
      .replace(/\bY\b/, result)
      .replace(/\bX\b/g, earlier(1))
      .replace(/\bP\b/g, earlier(2));
    return `${declaration} ${text};`;
  });
  return {
    name: steps.join('; '),
    inputs: inputs.map(valuesOf),
    outputs: [widthOf(resultType(steps[steps.length - 1]))],
    body: statements.join('\n'),
  };
}

function steps(patterns: string, ...operandLists: readonly string[]): Step[] {
  return spellings(patterns).flatMap((name) => operandLists.map((list) => `${name} Y, ${list}`));
}

/** The same chain with `.ftz` wherever an f32 step can take it, as `-use_fast_math` writes it. */
function flushing(step: Step): Step {
  const takesFtz = /^(?!cvt|mov|copysign|tanh)[^ ]*\.f32 /.test(step) && !step.includes('.ftz');
  return takesFtz ? step.replace(/(\.sat)?\.f32 /, '.ftz$& ') : step;
}

function inBothModes(...list: readonly Step[]): Form[] {
  const flushed = list.map(flushing);
  return flushed.join() === list.join() ? [chain(...list)] : [chain(...list), chain(...flushed)];
}

const BINARY = '{add,sub,mul,min,max,div.approx,div.full}.f32';
const UNARY = '{abs,neg,rcp.approx,sqrt.approx,rsqrt.approx,ex2.approx,lg2.approx,sin.approx}.f32';
const NARROWING = 'cvt.rn.{f16,bf16}.f32';

const PRODUCERS = [
  ...steps(`${BINARY} add.sat.f32 mul.sat.f32`, 'N, N'),
  ...steps('fma.rn.f32', 'N, N, N'),
  ...steps(`${UNARY} cvt.f32.{f16,bf16} cvt.rn.f32.{s32,u16,f64} cvt.rni.f32.f32`, 'N'),
];

const CONSUMERS = [
  ...steps('{add,mul,max,div.approx}.f32 setp.lt.f32 cvt.rn.f16x2.f32', 'X, N'),
  ...steps('{sub,div.approx,div.full}.f32', 'N, X'),
  ...steps('fma.rn.f32', 'X, N, N'),
  ...steps(`${UNARY} ${NARROWING} cvt.{sat.f32,rzi.s32,f64}.f32`, 'X'),
];

export function pairs(): Form[] {
  return PRODUCERS.flatMap((first) => CONSUMERS.flatMap((second) => inBothModes(first, second)));
}

/** Compilers write arithmetic that has no 16-bit instruction as widen, compute, narrow. */
function throughF32(): Form[] {
  const computing = [...steps(`${BINARY} div.rn.f32`, 'P, X'), ...steps('fma.rn.f32', 'P, X, X')];
  return ['f16', 'bf16'].flatMap((type) => {
    const [widen, narrow] = [`cvt.f32.${type} Y, N`, `cvt.rn.${type}.f32 Y, X`];
    const onOne = [
      ...steps(`${UNARY} {sqrt,rcp}.rn.f32 cvt.rni.f32.f32`, 'X'),
      ...steps('{add,mul,div.approx}.f32', 'X, N', 'X, 0fC0400000', '0f3F800000, X'),
    ];
    return [
      ...computing.flatMap((step) => inBothModes(widen, widen, step, narrow)),
      ...onOne.flatMap((step) => inBothModes(widen, step, narrow)),
    ];
  });
}

/** The product of the first two is just short of an f16 tie, and rounds to that tie in f32. */
const factors: Values = {
  ...valuesOf('f32'),
  edges: [0x3f00_3001n, 0x3f7f_fffen, ...valuesOf('f32').edges],
};

/** A product on its way to f16, with a step between. */
function narrowedProducts(): Form[] {
  const [product, narrow] = ['mul.f32 Y, N, N', 'cvt.rn.f16.f32 Y, X'];
  const between = [...steps('{mov,neg,abs,cvt.sat.f32}.f32', 'X'), 'max.f32 Y, X, 0f00000000'];
  const chains = [
    ...between.flatMap((step) => inBothModes(product, step, narrow)),
    ...steps('cvt.{rn.sat,rn.ftz,rz}.f16.f32', 'X').map((step) => chain(product, step)),
    ...steps('{mul,add}.f16', 'X, N').map((step) => chain(product, narrow, step)),
    ...steps('{neg,abs}.f16 cvt.f32.f16', 'X').map((step) => chain(product, narrow, step)),
    ...inBothModes(product, product, 'cvt.rn.f16x2.f32 Y, P, X'),
    ...inBothModes(product, 'mul.f32 Y, X, N', 'cvt.rn.f16x2.f32 Y, P, X'),
    ...inBothModes('cvt.f32.f16 Y, N', 'mul.f32 Y, X, N', 'cvt.rn.f16x2.f32 Y, X, N'),
    ...inBothModes('mul.f32 Y, N, 0f3E800000', narrow),
    ...inBothModes('mul.f32 Y, N, 0f3DCCCCCD', narrow),
    ...inBothModes('fma.rn.f32 Y, N, N, N', narrow),
    ...inBothModes(product, narrow),
    ...spellings('0f{3F800000,BF800000,40000000,3F000000}').map((factor) =>
      chain(`mul.f32 Y, N, ${factor}`, narrow),
    ),
    ...steps('cvt.rn.f32.{u16,s32} cvt.f32.bf16', 'N').flatMap((first) =>
      steps('mul.f32', 'X, N', 'X, 0fC0400000').map((second) => chain(first, second, narrow)),
    ),
    chain(product, 'cvt.rn.relu.f16x2.f32 Y, X, N'),
    chain('mul.ftz.f32 Y, N, N', 'mul.f32 Y, X, N', narrow),
  ];
  return chains.map((form) => ({
    ...form,
    inputs: form.inputs.map((values) => (values === valuesOf('f32') ? factors : values)),
  }));
}

/** 0, -0, 1, -1, 2, 7, infinity and a subnormal. */
const CONSTANTS = spellings(
  '0f{00000000,80000000,3F800000,BF800000,40000000,40E00000,7F800000,00000100}',
);

export function withConstants(): Form[] {
  const uses = [
    ...steps(`${BINARY} div.rn.f32 setp.lt.f32`, 'N, X', 'X, N'),
    ...steps('fma.rn.f32', 'N, X, N', 'N, N, X'),
    ...steps('{add,mul,max}.f32', 'X, X'),
    ...steps('{tanh.approx,cvt.rn.f16}.f32', 'X'),
  ];
  // A kernel needs an input, so one that has only constants reads it for nothing.
  const constant = (bits: string): Step[] => ['mov.b32 Y, N', `mov.f32 Y, ${bits}`];
  const computed = [
    ['mov.u32 Y, 7', 'cvt.rn.f32.u32 Y, X'],
    ['mov.u32 Y, 3', 'add.u32 Y, X, 4', 'cvt.rn.f32.s32 Y, X'],
    ['mov.b16 Y, 0x4700', 'cvt.f32.f16 Y, X'],
    ['mov.f32 Y, 0f40600000', 'add.f32 Y, X, X'],
    ['mov.f32 Y, 0f42440000', 'sqrt.rn.f32 Y, X'],
    ['mov.f32 Y, 0f42480000', 'sqrt.approx.f32 Y, X'],
  ];
  const ofComputed = [...steps('div.{approx,full}.f32', 'N, X'), ...steps(UNARY, 'X')];
  const halves = spellings('0x{0000,8000,3c00,bc00}').flatMap((bits) =>
    steps('{add,sub,mul,max}{,.ftz}.f16', 'N, X').map((use) => chain(`mov.b16 Y, ${bits}`, use)),
  );
  return [
    ...CONSTANTS.flatMap((bits) => uses.flatMap((use) => inBothModes(...constant(bits), use))),
    ...computed.flatMap((start) =>
      ofComputed.flatMap((use) => inBothModes('mov.b32 Y, N', ...start, use)),
    ),
    ...halves,
  ];
}

/** Instructions that ask for no mode, after one that does. */
function inheritingModes(): Form[] {
  const ofF32 = [
    ...steps('{abs,neg}.ftz.f32 cvt.{rn.bf16.f32,f32.bf16,rn.ftz.f32.f64}', 'N'),
    ...steps('{add,mul,min}.{bf16,bf16x2} setp.lt.bf16', 'N, N'),
    ...steps('fma.rn.{bf16,bf16x2}', 'N, N, N'),
  ];
  const ofOthers = [
    ...steps('{abs,neg}.ftz.{f16,f16x2} sqrt.rn.f64', 'N'),
    ...steps('{add,mul,min}.f64 setp.lt.{f16,f64} set.lt.f16x2.f16x2', 'N, N'),
    ...steps('fma.rn.{f16x2,f64}', 'N, N, N'),
  ];
  const after = (first: string, list: readonly Step[]): Form[] =>
    steps(first, 'N, N').flatMap((asking) => list.map((step) => chain(asking, step)));
  return [...after('add{,.ftz}.f32', ofF32), ...after('add{,.ftz}.f16', ofOthers)];
}

function onHalves(): Form[] {
  return ['f16', 'f16x2', 'bf16', 'f64'].flatMap((type) => {
    const firsts = [...steps(`{add,mul,max}.${type}`, 'N, N'), ...steps(`neg.${type}`, 'N')];
    const seconds = [...steps(`{add,mul,min}.${type}`, 'X, N'), ...steps(`neg.${type}`, 'X')];
    return firsts.flatMap((first) => seconds.map((second) => chain(first, second)));
  });
}

/** What may change how LLVM narrows: a bf16 source, and a later change of sign. */
function aroundNarrowing(): Form[] {
  const narrow = 'cvt.rn.f16.f32 Y, X';
  const fromBf16 = steps('cvt.f32.{bf16,f16} cvt.rn.f32.u8', 'N').flatMap((second) =>
    [...steps(BINARY, 'P, X'), ...steps('fma.rn.f32', 'P, X, X')].map((step) =>
      chain('cvt.f32.bf16 Y, N', second, step, narrow),
    ),
  );
  const afterwards = [...steps('{sub,max}.f16', 'N, X', 'X, N'), ...steps('fma.rn.f16', 'N, N, X')];
  const products = steps('mul.f32', 'N, N', 'N, 0fC0400000');
  return [
    ...fromBf16,
    ...products.flatMap((product) => afterwards.map((step) => chain(product, narrow, step))),
  ];
}

export function chainForms(): Form[] {
  const all = [
    pairs,
    throughF32,
    narrowedProducts,
    withConstants,
    inheritingModes,
    onHalves,
    aroundNarrowing,
  ];
  const byName = new Map(all.flatMap((forms) => forms()).map((form) => [form.name, form]));
  return [...byName.values()];
}
