import { recordCall, recordRunner, type RoutineCall } from '../../simd/routine-calls.js';
import { simd } from '../../simd/routines.js';
import { plainProduct, type Place } from './outputs.js';
import { ascending } from './summation.js';
import { isMarked, productRecord, storeTable } from './tile-chain.js';
import { ProductField } from '../../simd/tile-codes.js';
import type { Wmma, WmmaForm } from './wmma-form.js';
import { WMMA_LINES, wmmaOutputs, wmmaSummation } from './wmma-layout.js';

const MOST_REGISTERS = 8;

function registersFrom(first: number, { waveSize }: WmmaForm): number[] {
  return ascending(MOST_REGISTERS).map((register) => first + 4 * waveSize * register);
}

/** The definition that `wmmaFor` is tested against. */
export function plainWmma(form: WmmaForm): Wmma {
  const outputs = wmmaOutputs(form);
  const plain = plainProduct({ ...wmmaSummation(form), saturates: form.saturates });
  const from = (first: number): number[] => registersFrom(first, form);
  return (d, a, b, c) =>
    plain.write(outputs, plain.compute(outputs, from(a), from(b), from(c)), from(d));
}

export interface FastWmma extends Wmma {
  /**
   * The same as a call on registers, if the form has a SIMD version. It declines, with nothing
   * changed, where an output needs the plain definition.
   */
  readonly asCall?: (d: number, a: number, b: number, c: number) => RoutineCall;
}

function simdWmma(form: WmmaForm): FastWmma | undefined {
  const summation = wmmaSummation(form);
  const record = productRecord(summation, form.k, WMMA_LINES);
  if (!record || form.saturates) return undefined;

  const outputs = wmmaOutputs(form);
  const offsetOf = ({ register, lane, shift }: Place): number =>
    4 * (register * form.waveSize + lane) + shift / 8;
  const wordStarts = outputs[0].a.filter(({ shift }) => shift === 0);
  const rowStarts = outputs.filter(({ column }) => column === 0).map(({ d }) => d);
  record[ProductField.words] = storeTable(wordStarts.map(offsetOf));
  record[ProductField.rows] = storeTable(rowStarts.map(offsetOf));
  const [multiply, store] = form.accumulator.endsWith('32')
    ? [simd.wmma, simd.storeWmma]
    : [simd.wmmaOnHalves, simd.storeWmmaHalves];
  const plain = plainProduct(summation);
  const from = (first: number): number[] => registersFrom(first, form);
  const setOperands: Wmma = (d, a, b, c) => {
    record[ProductField.d] = d;
    record[ProductField.a] = a;
    record[ProductField.b] = b;
    record[ProductField.c] = c;
  };

  const tryRoutine = recordRunner(multiply, record);
  const run: Wmma = (d, a, b, c) => {
    setOperands(d, a, b, c);
    if (tryRoutine()) return;
    const marked = outputs.filter(({ row, column }) => isMarked(row, column));
    const results = plain.compute(marked, from(a), from(b), from(c));
    store(record.byteOffset, 0);
    plain.write(marked, results, from(d));
  };
  const asCall: FastWmma['asCall'] = (d, a, b, c) => {
    setOperands(d, a, b, c);
    return recordCall(multiply, record);
  };
  return Object.assign(run, { asCall });
}

const built = new Map<string, FastWmma>();

export function wmmaFor(form: WmmaForm): FastWmma {
  const key = JSON.stringify(form);
  const wmma = built.get(key) ?? simdWmma(form) ?? plainWmma(form);
  built.set(key, wmma);
  return wmma;
}

/** gfx11 needs lanes 0-15 of an A or B operand repeated in every further 16 lanes. */
export function operandHalvesAgree(offset: number, registers: number, waveSize: number): boolean {
  return simd.operandHalvesAgree(offset, registers, waveSize) === 1;
}
