/** Data-parallel primitives: the first source is read from another lane. */
import { heapI32 } from '../../simd/heap.js';
import type { Instruction } from '../instruction.js';
import { Sgpr, Vgpr } from '../registers.js';
import { NOTHING, sequence, withCalls, type Action } from '../action.js';
import { copyMaskAction, writeGather } from './rows.js';

const NO_LANE = -1;
const ROW = 16;

/** For each control, where lane `i` of a row of 16 reads. Outside 0 to 15 there is no lane. */
const ROW_CONTROLS: Readonly<Record<string, (i: number, amount: number) => number>> = {
  row_shl: (i, amount) => i + amount,
  row_shr: (i, amount) => i - amount,
  row_ror: (i, amount) => (i - amount) & 15,
  row_mirror: (i) => 15 - i,
  row_half_mirror: (i) => i ^ 7,
  row_share: (_, amount) => amount,
  row_xmask: (i, amount) => i ^ amount,
};

/**
 * The manuals do not say so, but these exchange their sources ahead of DPP, which then moves the
 * second. AMD's rocjitsu models that, and LLVM stopped folding a DPP move into them after release 22.
 */
const MOVES_SECOND_SOURCE = /^v_subrev_\w+_u32$/;

interface Movement {
  readonly sourceLanes: readonly number[];
  /** Lanes that `row_mask` and `bank_mask` let write. */
  readonly enabled: readonly boolean[];
  /** A lane without a source reads 0; otherwise it is not written. */
  readonly zeroFill: boolean;
  readonly readsInactive: boolean;
}

function takeRowPattern(instruction: Instruction): ((i: number) => number) | undefined {
  const quad = instruction.takeList('quad_perm');
  if (quad) return (i) => (i & ~3) | quad[i & 3];
  for (const [name, control] of Object.entries(ROW_CONTROLS)) {
    const amount = instruction.take(name);
    if (amount !== undefined) return (i) => control(i, Number(amount));
  }
  return undefined;
}

function takeMovement(instruction: Instruction): Movement | undefined {
  const eight = instruction.takeList('dpp8');
  const pattern = eight ? (i: number) => (i & ~7) | eight[i & 7] : takeRowPattern(instruction);
  if (!pattern) return undefined;
  const rows = instruction.takeNumber('row_mask', 15);
  const banks = instruction.takeNumber('bank_mask', 15);
  const lanes = Array.from({ length: instruction.site.waveSize }, (_, lane) => lane);
  return {
    sourceLanes: lanes.map((lane) => {
      const inRow = pattern(lane % ROW);
      return inRow >= 0 && inRow < ROW ? lane - (lane % ROW) + inRow : NO_LANE;
    }),
    enabled: lanes.map((lane) => ((rows >> (lane >> 4)) & (banks >> ((lane >> 2) & 3)) & 1) === 1),
    zeroFill: instruction.takeFlag('bound_ctrl') || eight !== undefined,
    readsInactive: instruction.takeFlag('fi'),
  };
}

/** Compiles the instruction. With DPP, it then runs on the moved source and on fewer lanes. */
export function withDpp(
  instruction: Instruction,
  firstSource: number,
  compile: () => Action,
  writesExec = false,
): Action {
  const movement = instruction.usesDpp && takeMovement(instruction);
  if (!movement) return compile();
  const position = firstSource + Number(MOVES_SECOND_SOURCE.test(instruction.mnemonic));
  const source = instruction.operands[position];
  if (source.type !== 'vgpr' || source.count > 1)
    throw instruction.unsupported('DPP on this source');
  instruction.operands[position] = { ...source, index: Vgpr.moved };
  const action = compile();
  const flagsIntoExec =
    instruction.operands[0].type === 'sgpr' && instruction.sgpr(0).index === Sgpr.exec;
  const move = moveAction(instruction, source.index, movement);
  const restore = writesExec || flagsIntoExec ? NOTHING : RESTORE_EXEC;
  const narrowed = sequence([move, action, restore]);
  const { sourceLanes, enabled } = movement;
  const movesEveryLane = !sourceLanes.includes(NO_LANE) && !enabled.includes(false);

  return withCalls(
    (wave) => narrowed(wave),
    (calls) => {
      const { allActive } = calls;
      if (allActive && movesEveryLane) {
        writeGather(calls, Vgpr.moved, source.index, sourceLanes);
        return calls.add(action);
      }
      calls.allActive = false;
      calls.add(narrowed);
      calls.allActive = allActive;
    },
  );
}

const RESTORE_EXEC = copyMaskAction(Sgpr.exec, Sgpr.savedExec);

/** Moves the source, saves EXEC, and leaves in it the lanes that are to write. */
function moveAction(instruction: Instruction, source: number, movement: Movement): Action {
  const { sourceLanes, enabled, zeroFill, readsInactive } = movement;
  const writing = new Int32Array(instruction.site.waveSize / 32);
  // A comparison gives 0 for the lanes that DPP leaves out. A carry does not, on rocjitsu's evidence.
  const keepsCarry =
    instruction.mnemonic.includes('_co_') && instruction.scalarDestination(1) !== Sgpr.sink;

  return (wave) => {
    const from = wave.wordOf(source);
    const to = wave.wordOf(Vgpr.moved);
    writing.fill(0);
    for (let lane = 0; lane < wave.size; lane++) {
      const other = sourceLanes[lane];
      const valid = other !== NO_LANE && (readsInactive || wave.isActive(other));
      heapI32[to + lane] = valid ? heapI32[from + other] : 0;
      if (enabled[lane] && (valid || zeroFill)) writing[lane >> 5] |= 1 << lane;
      else if (keepsCarry && wave.isActive(lane))
        throw instruction.unsupported('in a lane that DPP leaves out, the carry');
    }
    const { sgprs } = wave;
    for (let row = 0; row < writing.length; row++) {
      sgprs[Sgpr.savedExec + row] = sgprs[Sgpr.exec + row];
      sgprs[Sgpr.exec + row] &= writing[row];
    }
  };
}
