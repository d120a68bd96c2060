/** Swaps, and moves whose register number M0 adds to: how compilers index arrays in registers. */
import { heapI32 } from '../../simd/heap.js';
import { B32, U64 } from '../alu/kinds.js';
import { copyActiveLanes } from '../alu/rows.js';
import { wordReader } from '../alu/uniform-sources.js';
import { stageSource } from '../alu/vector-sources.js';
import type { Instruction } from '../instruction.js';
import { runningLast, type Compiler, type CompilerTable } from '../opcode.js';
import { M0 } from '../operands.js';
import { vectorPlace } from '../places.js';
import { Sgpr, Vgpr } from '../registers.js';
import { sequence, type Action } from '../action.js';
import type { GfxWave } from '../wave.js';

/**
 * An index may be wild where its result goes unused, so as on the hardware it is no fault: a read
 * outside the registers takes register 0, and such a write is dropped.
 */
function indexed({ sgprs }: GfxWave, first: number, limit: number): number | undefined {
  const register = first + (sgprs[Sgpr.m0] >>> 0);
  return register < limit ? register : undefined;
}

function noteIndexing(instruction: Instruction): void {
  instruction.isIndexed = true;
  instruction.alsoReads(M0);
}

function vectorMove(indexesSource: boolean, indexesDestination: boolean): Compiler {
  return (instruction) => {
    const actions: Action[] = [];
    const operand = indexesSource ? instruction.vgpr(1) : instruction.operands[1];
    const source = stageSource(instruction, actions, 0, { operand, kind: B32, selection: {} });
    noteIndexing(instruction);
    const destination = instruction.vectorDestination().index;
    const first = indexesSource ? instruction.vgpr(1).index : 0;
    actions.push((wave) => {
      const from = indexesSource
        ? vectorPlace(wave.size, indexed(wave, first, Vgpr.architectural) ?? 0)
        : source;
      const to = indexesDestination ? indexed(wave, destination, Vgpr.architectural) : destination;
      if (to !== undefined) copyActiveLanes(wave, to, from);
    });
    return sequence(actions);
  };
}

function scalarIndexedRead(words: number): Compiler {
  return (instruction) => {
    noteIndexing(instruction);
    const destination = instruction.scalarDestination(0);
    const source = instruction.sgpr(1).index;
    return (wave: GfxWave) => {
      const from = indexed(wave, source, Sgpr.vcc) ?? 0;
      wave.sgprs.copyWithin(destination, from, from + words);
    };
  };
}

/** Which register it changes is known only as it runs, so it has to end a stretch. */
function scalarIndexedWrite(words: number): Compiler {
  return (instruction) => {
    noteIndexing(instruction);
    const destination = instruction.scalarDestination(0);
    const readers = Array.from({ length: words }, (_, word) =>
      wordReader(instruction, instruction.operands[1], words === 2 ? U64 : B32, word),
    );
    return (wave: GfxWave) => {
      const to = indexed(wave, destination, Sgpr.vcc);
      if (to !== undefined)
        wave.sgprs.set(
          readers.map((read) => read(wave)),
          to,
        );
    };
  };
}

function swap(bits: 16 | 32): Compiler {
  return (instruction: Instruction) => {
    const operands = [instruction.vgpr(0), instruction.vgpr(1)];
    operands.forEach((operand, position) => {
      const half = operand.half ?? 'low';
      instruction.alsoReads(operand);
      instruction.vectorDestination(bits === 16 ? { half } : undefined, position);
    });
    const [firstShift, secondShift] = operands.map(({ half }) => (half === 'high' ? 16 : 0));
    const mask = bits === 16 ? 0xffff : -1;
    return (wave: GfxWave) => {
      const [first, second] = operands.map(({ index }) => wave.wordOf(index));
      for (let lane = 0; lane < wave.size; lane++) {
        if (!wave.isActive(lane)) continue;
        const a = heapI32[first + lane] >>> firstShift;
        const b = heapI32[second + lane] >>> secondShift;
        const difference = (a ^ b) & mask;
        heapI32[first + lane] ^= difference << firstShift;
        heapI32[second + lane] ^= difference << secondShift;
      }
    };
  };
}

export const VECTOR_MOVES: CompilerTable = {
  v_movrels_b32: vectorMove(true, false),
  v_movreld_b32: vectorMove(false, true),
  v_movrelsd_b32: vectorMove(true, true),
  v_swap_b32: swap(32),
  v_swap_b16: swap(16),
};

export const SCALAR_MOVES: CompilerTable = {
  s_movrels_b32: scalarIndexedRead(1),
  s_movrels_b64: scalarIndexedRead(2),
  s_movreld_b32: runningLast(scalarIndexedWrite(1)),
  s_movreld_b64: runningLast(scalarIndexedWrite(2)),
};
