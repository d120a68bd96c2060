/** Bitwise scalar instructions, which mostly work on lane masks. They set SCC if any bit is left. */
import { highWord, joinWords, lowWord } from '../../numerics/bits.js';
import { B32, U64 } from '../alu/kinds.js';
import { withScalarRoutine } from '../alu/scalar-routines.js';
import { wordReader } from '../alu/uniform-sources.js';
import { derive, type Compiler, type CompilerTable } from '../opcode.js';
import { SCC, sgpr } from '../operands.js';
import { Sgpr } from '../registers.js';
import type { Action } from '../action.js';
import { op, type Operation } from '../alu/operation.js';
import { scalarAlu } from '../alu/scalar-alu.js';

type Bitwise = (a: number, b: number) => number;

const BITWISE: Readonly<Record<string, Bitwise>> = {
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  nand: (a, b) => ~(a & b),
  nor: (a, b) => ~(a | b),
  xnor: (a, b) => ~(a ^ b),
  and_not1: (a, b) => a & ~b,
  or_not1: (a, b) => a | ~b,
};

/** These exist only with EXEC as `b`. */
const NOT_FIRST: Readonly<Record<string, Bitwise>> = {
  and_not0: (a, b) => ~a & b,
  or_not0: (a, b) => ~a | b,
};

function onWords(apply: Bitwise, wide: boolean): Operation {
  const onPairs = (a: bigint, b: bigint): bigint =>
    joinWords(apply(lowWord(a), lowWord(b)), apply(highWord(a), highWord(b)));
  const flag = 'nonzero';
  return wide ? op(U64, [U64, U64], onPairs, { flag }) : op(B32, [B32, B32], apply, { flag });
}

/** Combines the source with EXEC. The destination gets EXEC as it was, or as it becomes. */
function onExec(apply: Bitwise, wide: boolean, saves: 'old' | 'new'): Compiler {
  return (instruction) => {
    const destination = instruction.scalarDestination(0);
    const source = instruction.operands[1];
    const kind = wide ? U64 : B32;
    const readers = (wide ? [0, 1] : [0]).map((word) =>
      wordReader(instruction, source, kind, word),
    );
    const exec = sgpr(Sgpr.exec, readers.length);
    instruction.alsoReads(exec);
    instruction.alsoWrites(exec);
    instruction.alsoWrites(SCC);
    const action: Action = (wave) => {
      const { sgprs } = wave;
      let anyLanes = 0;
      for (let word = 0; word < readers.length; word++) {
        const old = sgprs[Sgpr.exec + word];
        const lanes = apply(readers[word](wave), old);
        sgprs[destination + word] = saves === 'old' ? old : lanes;
        sgprs[Sgpr.exec + word] = lanes;
        anyLanes |= lanes;
      }
      wave.scc = Number(anyLanes !== 0);
    };
    const use = { operands: [source, exec], kinds: [kind, kind] };
    return withScalarRoutine(instruction, action, use);
  };
}

function masksOf(bits: 32 | 64): CompilerTable {
  const wide = bits === 64;
  return {
    ...derive(BITWISE, (apply) => scalarAlu(onWords(apply, wide)), `s_*_b${bits}`),
    ...derive(
      { ...BITWISE, ...NOT_FIRST },
      (apply) => onExec(apply, wide, 'old'),
      `s_*_saveexec_b${bits}`,
    ),
    [`s_and_not0_wrexec_b${bits}`]: onExec(NOT_FIRST.and_not0, wide, 'new'),
    [`s_and_not1_wrexec_b${bits}`]: onExec(BITWISE.and_not1, wide, 'new'),
  };
}

export const MASKS: CompilerTable = { ...masksOf(32), ...masksOf(64) };
