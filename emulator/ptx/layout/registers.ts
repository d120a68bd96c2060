import { accessesOf } from '../../../corpus/analysis/accesses.js';
import { controlFlowOf } from '../../../corpus/analysis/control-flow.js';
import type { PtxFunction, Register } from '../../../corpus/syntax/ast.js';
import { alignUp } from '../../machine/block.js';
import { LANES, rowCount } from '../decode/slots.js';

export interface RegisterLayout {
  /** The slot of each register, by its id. */
  readonly slots: Int32Array;
  readonly words: number;
}

/** The statements from a register's first write to its last use. */
interface Lifetime {
  readonly first: number;
  last: number;
}

/**
 * The registers that live within one basic block and are written before they are read. Nothing
 * can see what such a register held before, so it needs no poison and no rows of its own.
 */
function temporariesOf(definition: PtxFunction): Map<Register, Lifetime> {
  const flow = controlFlowOf(definition);
  const lifetimes = new Map<Register, Lifetime>();
  const lasting = new Uint8Array(definition.registers.length);
  for (const statement of definition.statements) {
    if (statement.kind !== 'instruction') continue;
    const { index } = statement;
    const blockStart = flow.blockOf(index).first;
    const note = (register: Register, isKill: boolean): void => {
      const lifetime = lifetimes.get(register);
      if (lifetime && lifetime.first >= blockStart) lifetime.last = index;
      else if (!lifetime && isKill) lifetimes.set(register, { first: index, last: index });
      else lasting[register.id] = 1;
    };
    const { reads, writes, kills } = accessesOf(statement);
    for (const register of reads) note(register, false);
    for (const register of writes) note(register, kills.includes(register));
  }
  for (const register of lifetimes.keys()) {
    const isParameter = register.declaredAt < 0;
    if (lasting[register.id] || isParameter || register.type === 'pred') lifetimes.delete(register);
  }
  return lifetimes;
}

function wordsOf({ type, vectorSize }: Register): number {
  return rowCount(type) * vectorSize * LANES;
}

/**
 * A frame holds a word for each predicate, then the rows of the other registers. Temporaries take
 * turns in theirs, which keeps the frames of an unrolled kernel in the processor's cache.
 */
export function layOutRegisters(definition: PtxFunction): RegisterLayout {
  const { registers } = definition;
  const temporaries = temporariesOf(definition);
  const slots = new Int32Array(registers.length);
  let words = 0;
  for (const { id, type } of registers) if (type === 'pred') slots[id] = words++;
  words = alignUp(words, LANES);
  const addRows = (register: Register): number => {
    words += wordsOf(register);
    return words - wordsOf(register);
  };
  for (const register of registers) {
    if (register.type !== 'pred' && !temporaries.has(register))
      slots[register.id] = addRows(register);
  }

  // An instruction's results get their rows before its sources give theirs up.
  const events = [...temporaries].flatMap(([register, { first, last }]) => [
    { register, time: 2 * first, ends: false },
    { register, time: 2 * last + 1, ends: true },
  ]);
  const freeBySize = new Map<number, number[]>();
  for (const { register, ends } of events.sort((first, second) => first.time - second.time)) {
    const free = freeBySize.get(wordsOf(register)) ?? [];
    freeBySize.set(wordsOf(register), free);
    if (ends) free.push(slots[register.id]);
    else slots[register.id] = free.pop() ?? addRows(register);
  }
  return { slots, words };
}
