/** Holds the translation of each conformance case against the PTX emulator. */
import type { Target } from '../../support/target.js';
import { columnBytes, type Case, type Column } from '../conformance/case.js';
import { runBatch, type Outcome } from './batch.js';

export interface FormResult {
  readonly name: string;
  readonly kind: Exclude<Outcome['kind'], 'ran'> | 'equal' | 'different';
  readonly reason: string;
}

/** For each width: the bits of an infinity, in each float format that has it. */
const INFINITIES: Readonly<Record<string, readonly [bits: number, infinity: bigint]>> = {
  f16: [16, 0x7c00n],
  bf16: [16, 0x7f80n],
  f32: [32, 0x7f80_0000n],
  f64: [64, 0x7ffn << 52n],
};

/** Which NaN an instruction gives depends on how the compiler orders its operands, so any will do. */
function areAlike(name: string, expected: bigint, actual: bigint, bits: number): boolean {
  const [width, infinity] = INFINITIES[/\.(b?f16|f32|f64)/.exec(name)?.[1] ?? ''] ?? [bits];
  if (infinity === undefined || width > bits) return expected === actual;
  const part = (value: bigint, index: number): bigint =>
    BigInt.asUintN(width, value >> BigInt(index * width));
  const isNan = (value: bigint): boolean => BigInt.asUintN(width - 1, value) > infinity;
  return Array.from({ length: bits / width }, (_, index) => [
    part(expected, index),
    part(actual, index),
  ]).every(([first, second]) => first === second || (isNan(first) && isNan(second)));
}

function elementOf(allocations: readonly Uint8Array[], column: Column, index: number): bigint {
  const bytes = columnBytes(allocations, column).subarray(
    index * column.elementBytes,
    (index + 1) * column.elementBytes,
  );
  return bytes.reduceRight((value, byte) => (value << 8n) | BigInt(byte), 0n);
}

function judge({ name, columns, rows }: Case, outcome: Outcome): FormResult {
  if (outcome.kind !== 'ran') return { name, ...outcome };
  for (const column of columns) {
    const sides = [outcome.reference, outcome.native];
    if (Buffer.compare(columnBytes(sides[0], column), columnBytes(sides[1], column)) === 0)
      continue;
    for (let index = 0; index < column.count; index++) {
      const [expected, actual] = sides.map((side) => elementOf(side, column, index));
      if (areAlike(name, expected, actual, 8 * column.elementBytes)) continue;
      const operands = (rows?.at(index) ?? []).map((bits) => bits.toString(16)).join(', ');
      return {
        name,
        kind: 'different',
        reason: `${column.name}[${index}] of (${operands}) is ${actual.toString(16)}, not ${expected.toString(16)}`,
      };
    }
  }
  return { name, kind: 'equal', reason: '' };
}

export async function checkForms(cases: readonly Case[], target: Target): Promise<FormResult[]> {
  const outcomes = await runBatch(cases, target);
  return cases.map((each, index) => judge(each, outcomes[index]));
}
