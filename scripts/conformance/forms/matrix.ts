/** The matrix instructions. The sums of `mma` have recordings of their own, but for f64's roundings. */
import { typeBits } from '../../../ptx/syntax/types.js';
import { FLOAT_FORMATS, floatRange } from '../float-values.js';
import { registers, repeat, type Form } from '../form.js';
import { spellings, typeOf } from '../spellings.js';
import { packed, uniformBits, type Values } from '../values.js';

const SHAPES = '{m16n16k16,m32n8k16,m8n32k16}';
const words = uniformBits(32);
const laneWords = repeat(words, 4);

/** Each lane owns a row of the tile, and gives the address of another lane's. */
const TILE_ROWS = `
  mov.u32 %r0, tile; mad.lo.u32 %r1, %lane, 16, %r0;
  mul.lo.u32 %r2, %lane, 13; and.b32 %r2, %r2, 31; mad.lo.u32 %r2, %r2, 16, %r0;`;

function tileTransfers(): Form[] {
  return spellings('{ld,st}matrix.sync.aligned.m8n8.x{1,2,4}{,.trans}.shared.b16').map((name) => {
    const count = Number(/\.x(\d)/.exec(name)?.[1]);
    const common = { name, inputs: laneWords, randomSamples: 32 };
    if (name.startsWith('ld')) {
      const body = `${TILE_ROWS} st.shared.v4.b32 [%r1], {${registers('%a', 4)}}; bar.warp.sync -1;
        ${name} {${registers('%d', count)}}, [%r2];`;
      return { ...common, outputs: repeat(32, count), body };
    }
    const body = `${TILE_ROWS} st.shared.v4.b32 [%r1], {${registers('%d', 4)}}; bar.warp.sync -1;
      ${name} [%r2], {${registers('%a', count)}}; bar.warp.sync -1;
      ld.shared.v4.b32 {${registers('%d', 4)}}, [%r1];`;
    return { ...common, outputs: repeat(32, 4), body };
  });
}

interface Fragment {
  readonly rows: number;
  readonly columns: number;
  readonly elementBytes: number;
  readonly registerCount: number;
  readonly width: 32 | 64;
}

function fragmentOf(operand: string, mnemonic: string, type: string): Fragment {
  const [m, n, k] = (/m(\d+)n(\d+)k(\d+)/.exec(mnemonic) ?? []).slice(1).map(Number);
  const [rows, columns] = operand === 'a' ? [m, k] : operand === 'b' ? [k, n] : [m, n];
  const bits = typeBits(type) ?? 0;
  const width = bits === 64 ? 64 : 32;
  // An f16 A or B has eight registers whatever its shape, and repeats itself to fill them.
  const repeats = type === 'f16' && 'ab'.includes(operand);
  const registerCount = repeats ? 8 : (rows * columns * bits) / (32 * width);
  return { rows, columns, elementBytes: bits / 8, registerCount, width };
}

/** Each element holds its own index, so that a mismatch shows where a value came from. */
function numbered(count: number, elementBytes: number): Uint8Array {
  const bytes = Buffer.alloc(count * elementBytes);
  for (let index = 0; index < count; index++) {
    if (elementBytes === 1) bytes[index] = index % 251;
    else bytes.writeUInt16LE(index, index * elementBytes);
  }
  return bytes;
}

function fragmentTransfer(mnemonic: string, padding: number): Form {
  const [, direction, operand] = mnemonic.split('.');
  const fragment = fragmentOf(operand, mnemonic, typeOf(mnemonic));
  const { rows, columns, elementBytes, registerCount, width } = fragment;
  const [lines, length] = mnemonic.includes('.row') ? [rows, columns] : [columns, rows];
  const stride = padding > 0 ? `, ${length + padding}` : '';
  const common = {
    name: `${mnemonic}${stride && ' with a stride'}`,
    isOneWarp: true,
    memory: numbered(lines * (length + padding), elementBytes),
  };
  if (direction === 'load') {
    const body = `${mnemonic} {${registers('%d', registerCount)}}, [%memory]${stride};`;
    return { ...common, inputs: [words], outputs: repeat(width, registerCount), body };
  }
  const body = `${mnemonic} [%memory], {${registers('%a', registerCount)}}${stride};`;
  return { ...common, inputs: repeat(uniformBits(width), registerCount), outputs: [], body };
}

function fragmentTransfers(): Form[] {
  const sync = 'sync.aligned.{row,col}';
  const all = spellings(`
    wmma.load.{a,b}.${sync}.{${SHAPES}.{f16,bf16,s8,u8},m16n16k8.tf32,m8n8k4.f64}
    wmma.{load.c,store.d}.${sync}.{${SHAPES}.{f16,f32,s32},m16n16k8.f32,m8n8k4.f64}`);
  const strided = spellings(`wmma.{load.a,load.b,load.c,store.d}.${sync}.m32n8k16.global.f16`);
  return [
    ...all.map((mnemonic) => fragmentTransfer(mnemonic, 0)),
    ...strided.map((mnemonic) => fragmentTransfer(mnemonic, 8)),
  ];
}

const moderate = (type: string): Values => floatRange(FLOAT_FORMATS[type], [-4, 4]);
const FRAGMENT_VALUES: Readonly<Record<string, Values>> = {
  f16: packed(moderate('f16')),
  bf16: packed(moderate('bf16')),
  f32: moderate('f32'),
  tf32: moderate('f32'),
  f64: moderate('f64'),
};

function product(mnemonic: string): Form {
  const types = mnemonic.split('.').filter((modifier) => typeBits(modifier) !== undefined);
  const [dType, aType, bType, cType] =
    types.length === 4 ? types : [types[0], 'f16', 'f16', types[1]];
  const d = fragmentOf('d', mnemonic, dType);
  const inputs: Values[] = [];
  const operands = Object.entries({ a: aType, b: bType, c: cType }).map(([operand, type]) => {
    const { registerCount } = fragmentOf(operand, mnemonic, type);
    const text = `{${registers('%a', registerCount, inputs.length)}}`;
    inputs.push(...repeat(FRAGMENT_VALUES[type] ?? words, registerCount));
    return text;
  });
  return {
    name: mnemonic,
    inputs,
    outputs: repeat(d.width, d.registerCount),
    body: `${mnemonic} {${registers('%d', d.registerCount)}}, ${operands.join(', ')};`,
    randomSamples: 32,
  };
}

function products(): Form[] {
  return spellings(`
    wmma.mma.sync.aligned.{row.col,col.row}.${SHAPES}.{f16,f32}.{f16,f32}
    wmma.mma.sync.aligned.{row.row,col.col}.m16n16k16.{f16.f16,f32.f32}
    wmma.mma.sync.aligned.{row.col,col.row}.${SHAPES}.{f32.bf16.bf16.f32,s32.s8.s8.s32}
    wmma.mma.sync.aligned.row.col.m16n16k16.s32.{u8.u8.s32,s8.s8.s32.satfinite}
    wmma.mma.sync.aligned.{row.col,col.row}.m16n16k8.f32.tf32.tf32.f32
    mma.sync.aligned.m8n8k4.row.col{.rz,.rm,.rp}.f64.f64.f64.f64
    wmma.mma.sync.aligned.row.col.m8n8k4{,.rn,.rz,.rm,.rp}.f64.f64.f64.f64`).map(product);
}

export function matrixForms(): Form[] {
  return [...tileTransfers(), ...fragmentTransfers(), ...products()];
}
