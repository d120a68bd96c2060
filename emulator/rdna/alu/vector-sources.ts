/** Gets each source of a vector instruction into rows of lanes, with its modifiers applied. */
import { constantRow } from '../../simd/routine-calls.js';
import { joinHalves } from '../../numerics/bits.js';
import type { Instruction } from '../instruction.js';
import { encodingOf } from '../object/encoding.js';
import type { Operand } from '../operands.js';
import { HIGH_HALF_BYTES, spreadPlace, vectorPlace, type Place } from '../places.js';
import { Sgpr, Vgpr } from '../registers.js';
import type { Action } from '../action.js';
import { inputFlush } from './float-adjustments.js';
import type { Kind } from './kinds.js';
import { resultAction } from './row-action.js';
import { arrangeAction, arrangeWord, spreadAction, UNCHANGED, type Arrangement } from './rows.js';
import { constantWords, wordRegister } from './uniform-sources.js';

/** Which halves of a source an instruction reads, and which it negates. */
export interface Selection {
  /** For a 16-bit source, or for the low half of a packed one. */
  readonly lowFromHigh?: boolean;
  readonly highFromLow?: boolean;
  readonly negateLow?: boolean;
  readonly negateHigh?: boolean;
}

const SIGN = 1 << 31;
const HALF_SIGN = 1 << 15;
const LITERAL_FIELD = 255;
const FIRST_FLOAT_FIELD = 240;
const INLINE_FLOATS = [0.5, -0.5, 1, -1, 2, -2, 4, -4, 1 / (2 * Math.PI)];

/** For 16-bit operands, objdump prints an inline float and a literal of like value the same way. */
function asEncoded(instruction: Instruction, operand: Operand, index: number): Operand {
  if (!('value' in operand)) return operand;
  const { words } = instruction.site;
  const encoding = encodingOf(words);
  if (encoding === 'dual' || (encoding === 'short' && index > 0)) return operand;
  const field = (encoding === 'short' ? words[0] : words[1] >>> (9 * index)) & 0x1ff;
  if (field === LITERAL_FIELD)
    return { ...operand, type: 'literal', value: words[words.length - 1] };
  const value = INLINE_FLOATS[field - FIRST_FLOAT_FIELD] as number | undefined;
  return value === undefined ? operand : { ...operand, type: 'float', value };
}

/** Of the word that holds the sign. Undefined if the register can be used as it is. */
function arrangementOf(
  instruction: Instruction,
  { negated, absolute }: Operand,
  kind: Kind,
  { lowFromHigh, highFromLow, negateLow, negateHigh }: Selection,
): Arrangement | undefined {
  const changesSign = negated || absolute || negateLow || negateHigh;
  if (!changesSign && !lowFromHigh && !highFromLow) return undefined;
  if (changesSign && !kind.format) throw instruction.unsupported('neg or abs on an integer source');
  if (kind.bits > 16 && !kind.packed && (lowFromHigh || highFromLow)) {
    throw instruction.unsupported('op_sel on a whole-register source');
  }
  if (kind.packed && (negated || absolute)) {
    throw instruction.unsupported('neg or abs on a packed source');
  }
  const sign = kind.bits === 16 || kind.packed ? HALF_SIGN : SIGN;
  return {
    lowShift: lowFromHigh ? 16 : 0,
    highShift: highFromLow ? 0 : 16,
    and: absolute ? ~sign : -1,
    xor: (negated || negateLow ? sign : 0) | (negateHigh && kind.packed ? SIGN : 0),
  };
}

/** Appends the actions that prepare source `index`, and returns where it then is. */
export function stageSource(
  instruction: Instruction,
  actions: Action[],
  index: number,
  source: { readonly operand: Operand; readonly kind: Kind; readonly selection: Selection },
): Place {
  const { kind, selection } = source;
  const operand = asEncoded(instruction, source.operand, index);
  if (operand.type === 'float' && kind.packed && encodingOf(instruction.site.words) !== 'vop3p') {
    throw instruction.unsupported('an inline float in a packed operand');
  }
  const { site } = instruction;
  const staging = Vgpr.sources + 2 * index;
  const staged = vectorPlace(site.waveSize, staging);
  const arrangement = arrangementOf(instruction, operand, kind, selection) ?? UNCHANGED;
  let place = staged;
  if (operand.type === 'vgpr' && arrangement === UNCHANGED) {
    place = vectorPlace(site.waveSize, operand.index);
  } else if (kind.bits === 64) {
    actions.push(
      arrangeAction(staging, rowPlace(instruction, actions, operand, kind, 0), UNCHANGED),
    );
    const high = rowPlace(instruction, actions, operand, kind, 1);
    actions.push(arrangeAction(staging + 1, high, arrangement));
  } else if ('value' in operand) {
    const word = arrangeWord(constantWords(instruction, operand, kind)[0], arrangement);
    // The routines that shift 16 bits want their count in both halves.
    place = constantRow(kind.bits === 16 ? joinHalves(word, word) : word);
  } else {
    const word = rowPlace(instruction, actions, operand, kind, 0);
    if (arrangement === UNCHANGED) place = word;
    else if (kind.bits === 16 && onlyPicksHigh(arrangement)) place = word + HIGH_HALF_BYTES;
    else actions.push(arrangeAction(staging, word, arrangement));
  }

  const flush = inputFlush(instruction, kind);
  if (!flush) return place;
  actions.push(resultAction(site, flush, staging, { sources: [place] }));
  return staged;
}

/** Of a 16-bit source: all that it does is to pick the high half. */
function onlyPicksHigh({ lowShift, and, xor }: Arrangement): boolean {
  return lowShift === 16 && and === -1 && xor === 0;
}

/** Where word 0 or 1 of a source is, without its modifiers. */
function rowPlace(
  instruction: Instruction,
  actions: Action[],
  operand: Operand,
  kind: Kind,
  word: number,
): Place {
  const { waveSize } = instruction.site;
  if (operand.type === 'vgpr') return vectorPlace(waveSize, operand.index + word);
  if ('value' in operand) return constantRow(constantWords(instruction, operand, kind)[word]);
  const register = wordRegister(instruction, operand, word);
  actions.push(spreadAction(register));
  return spreadPlace(waveSize, register);
}

/** The scalar register that holds a lane mask. */
export function maskRegister(instruction: Instruction, operand: Operand): number {
  if (operand.type === 'sgpr') return operand.index;
  if (operand.type === 'integer' && operand.value === 0) return Sgpr.zeros;
  if (operand.type === 'integer' && operand.value === -1) return Sgpr.ones;
  throw instruction.unsupported('this lane mask');
}
