/** Runs a case on the emulator and holds the result against a card's. */
import type { PtxModule } from '../../ptx/syntax/ast.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { runLaunch } from '../../emulator/machine/machine.js';
import { ptxProgram } from '../../emulator/ptx/program.js';
import { headline } from '../../support/errors.js';
import { columnBytes, fingerprintOf, type Case, type Column } from './case.js';
import { distanceBetween } from './distance.js';
import type { Recording } from './recording.js';

export interface Difference {
  readonly column: Column;
  readonly index: number;
  readonly operands: readonly bigint[];
  readonly card: bigint;
  readonly emulator: bigint;
  /** In units in the last place. Infinite unless the case is an approximation. */
  readonly distance: number;
}

export interface Comparison {
  readonly compared: number;
  /** The farthest first. */
  readonly differences: readonly Difference[];
}

let lastModule: PtxModule | undefined;

/** Throws if the recording is stale, or if the emulator stops or has a finding. */
export function compareWithRecording(testCase: Case, recording: Recording): Comparison {
  const recorded = recording.cases[testCase.name] as Recording['cases'][string] | undefined;
  if (recorded?.fingerprint !== fingerprintOf(testCase)) {
    throw new Error('this case is new or has changed: record its family again');
  }
  const allocations = emulate(testCase);
  const differences = testCase.columns.flatMap((column, index) =>
    differencesIn(testCase, column, recorded.columns[index], columnBytes(allocations, column)),
  );
  return {
    compared: testCase.columns.reduce((sum, { count }) => sum + count, 0),
    differences: differences.sort((a, b) => b.distance - a.distance || 0),
  };
}

export function describeDifference(difference: Difference): string {
  const { column, index, operands, card, emulator } = difference;
  const hex = (bits: bigint): string => bits.toString(16);
  const results = `the card gives ${hex(card)}, the emulator ${hex(emulator)}`;
  return `${column.name}[${index}] of (${operands.map(hex).join(', ')}): ${results}`;
}

function emulate({ ptx, launch }: Case): Uint8Array[] {
  if (lastModule?.text !== ptx) lastModule = parsePtx(ptx, 'case.ptx');
  const program = ptxProgram(lastModule, launch.kernel, { profile: { name: 'sm_90' } });
  const { allocations, findings } = runLaunch(program, launch);
  if (findings.length > 0) throw new Error(headline(findings[0]));
  return allocations;
}

function differencesIn(
  { rows, approximation }: Case,
  column: Column,
  onCard: Uint8Array,
  emulated: Uint8Array,
): Difference[] {
  if (Buffer.compare(onCard, emulated) === 0) return [];
  const differences: Difference[] = [];
  for (let index = 0; index < column.count; index++) {
    const card = elementOf(onCard, column, index);
    const emulator = elementOf(emulated, column, index);
    if (card === emulator) continue;
    const operands = (column.name.startsWith('%') && rows?.[index]) || [];
    const distance = approximation ? distanceBetween(card, emulator, approximation) : Infinity;
    differences.push({ column, index, operands, card, emulator, distance });
  }
  return differences;
}

function elementOf(bytes: Uint8Array, { elementBytes }: Column, index: number): bigint {
  return bytes
    .subarray(index * elementBytes, (index + 1) * elementBytes)
    .reduceRight((bits, byte) => (bits << 8n) | BigInt(byte), 0n);
}
