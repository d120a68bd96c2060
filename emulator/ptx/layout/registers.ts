import { accessesOf, type Accesses } from '../../../ptx/instruction/accesses.js';
import { controlFlowOf } from '../../../ptx/analysis/control-flow.js';
import type { Instruction, PtxFunction, Register } from '../../../ptx/syntax/ast.js';
import { alignUp } from '../../machine/block.js';
import { LANES, rowCount } from '../decode/slots.js';

export interface RegisterLayout {
  /** The slot of each register, by its id. */
  readonly slots: Int32Array;
  readonly words: number;
}

const NEVER = -1;

/** By register id, the statements from its first write to its last use. */
interface Lifetimes {
  readonly firsts: Int32Array;
  readonly lasts: Int32Array;
  /** Set if it may be read before it is written, or is used in more than one basic block. */
  readonly lasting: Uint8Array;
  /** Those with a first write, in the order of that. */
  readonly started: readonly Register[];
}

function lifetimesOf(definition: PtxFunction): Lifetimes {
  const { registers, statements } = definition;
  const firsts = new Int32Array(registers.length).fill(NEVER);
  const lasts = new Int32Array(registers.length);
  const lasting = new Uint8Array(registers.length);
  const started: Register[] = [];

  const note = ({ index }: Instruction, accesses: Accesses, blockStart: number): void => {
    const { reads, writes, kills } = accesses;
    for (let at = 0; at < reads.length + writes.length; at++) {
      const isRead = at < reads.length;
      const register = isRead ? reads[at] : writes[at - reads.length];
      const { id } = register;
      if (firsts[id] >= blockStart) lasts[id] = index;
      else if (firsts[id] === NEVER && !isRead && kills.includes(register)) {
        firsts[id] = lasts[id] = index;
        started.push(register);
      } else lasting[id] = 1;
    }
  };
  for (const { first, last } of controlFlowOf(definition).blocks) {
    for (let index = first; index <= last; index++) {
      const statement = statements[index];
      if (statement.kind === 'instruction') note(statement, accessesOf(statement), first);
    }
  }
  return { firsts, lasts, lasting, started };
}

function wordsOf({ type, vectorSize }: Register): number {
  return rowCount(type) * vectorSize * LANES;
}

/**
 * A frame holds a word for each predicate, then the rows of the other registers. Nothing can see what
 * a temporary held before its first write, so it needs no poison and no rows of its own. Temporaries
 * take turns in theirs, which keeps the frames of an unrolled kernel in the processor's cache.
 */
export function layOutRegisters(definition: PtxFunction): RegisterLayout {
  const { registers } = definition;
  const { firsts, lasts, lasting, started } = lifetimesOf(definition);
  const isTemporary = ({ id, type, declaredAt }: Register): boolean =>
    firsts[id] !== NEVER && !lasting[id] && declaredAt >= 0 && type !== 'pred';

  const slots = new Int32Array(registers.length);
  let words = 0;
  registers.forEach(({ id, type }) => {
    if (type === 'pred') slots[id] = words++;
  });
  words = alignUp(words, LANES);
  const addRows = (size: number): number => (words += size) - size;
  registers.forEach((register) => {
    if (register.type !== 'pred' && !isTemporary(register))
      slots[register.id] = addRows(wordsOf(register));
  });

  const temporaries = started.filter(isTemporary);
  const ending = temporaries.toSorted((first, second) => lasts[first.id] - lasts[second.id]);
  const freeBySize: number[][] = [];
  let ended = 0;
  temporaries.forEach((register) => {
    // An instruction's results get their rows before its sources give theirs up.
    for (; lasts[ending[ended].id] < firsts[register.id]; ended++) {
      (freeBySize[wordsOf(ending[ended])] ??= []).push(slots[ending[ended].id]);
    }
    const size = wordsOf(register);
    slots[register.id] = freeBySize.at(size)?.pop() ?? addRows(size);
  });
  return { slots, words };
}
