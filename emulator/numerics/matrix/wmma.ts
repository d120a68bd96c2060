import { simd } from '../simd-kernels.js';
import { plainProduct, type Place } from './outputs.js';
import { ascending } from './summation.js';
import { factorCode, isMarked, storeTable, tileChain } from './tile-chain.js';
import { ElementCode } from './tile-codes.js';
import type { Wmma, WmmaForm } from './wmma-form.js';
import { WMMA_LINES, wmmaOutputs, wmmaSummation } from './wmma-layout.js';

const MOST_REGISTERS = 8;

function registersFrom(first: number, { waveSize }: WmmaForm): number[] {
  return ascending(MOST_REGISTERS).map((register) => first + 4 * waveSize * register);
}

/** The definition that `wmmaFor` is tested against. */
export function plainWmma(form: WmmaForm): Wmma {
  const outputs = wmmaOutputs(form);
  const plain = plainProduct(wmmaSummation(form));
  const from = (first: number): number[] => registersFrom(first, form);
  return (d, a, b, c) =>
    plain.write(outputs, plain.compute(outputs, from(a), from(b), from(c)), from(d));
}

function simdWmma(form: WmmaForm): Wmma | undefined {
  const summation = wmmaSummation(form);
  const chain = tileChain(summation, form.k, WMMA_LINES);
  if (!chain) return undefined;

  const outputs = wmmaOutputs(form);
  const offsetOf = ({ register, lane }: Place): number => 4 * (register * form.waveSize + lane);
  const words = storeTable(outputs[0].a.filter(({ shift }) => shift === 0).map(offsetOf));
  const rows = storeTable(outputs.filter(({ column }) => column === 0).map(({ d }) => offsetOf(d)));
  const aCode = factorCode(form.a, summation);
  const bCode = factorCode(form.b, summation);
  const sumCode = ElementCode[form.accumulator];
  const plain = plainProduct(summation);
  const from = (first: number): number[] => registersFrom(first, form);

  return (d, a, b, c) => {
    simd.loadWmmaA(aCode, a, words, form.k);
    simd.loadWmmaB(bCode, b, words, form.k);
    simd.loadWmmaC(sumCode, c, rows);
    if (!chain()) return simd.storeWmmaD(d, rows);

    const marked = outputs.filter(({ row, column }) => isMarked(row, column));
    const results = plain.compute(marked, from(a), from(b), from(c));
    simd.storeWmmaD(d, rows);
    plain.write(marked, results, from(d));
  };
}

const built = new Map<string, Wmma>();

export function wmmaFor(form: WmmaForm): Wmma {
  const key = JSON.stringify(form);
  const wmma = built.get(key) ?? simdWmma(form) ?? plainWmma(form);
  built.set(key, wmma);
  return wmma;
}

/** gfx11 needs lanes 0-15 of an A or B operand repeated in every further 16 lanes. */
export function operandHalvesAgree(offset: number, registers: number, waveSize: number): boolean {
  return simd.operandHalvesAgree(offset, registers, waveSize) === 1;
}
