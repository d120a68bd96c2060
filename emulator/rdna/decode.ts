import { cannotRun } from '../../support/errors.js';
import { arrangeAction, UNCHANGED } from './alu/rows.js';
import type { GfxEffects } from './effects.js';
import { unitOf, type Issued, type Unit } from './hazards/rule.js';
import { Instruction, mnemonicOf, type Site } from './instruction.js';
import { handOffAction } from './memory/hand-offs.js';
import type { Renaming } from './object/forms.js';
import type { Opcode } from './opcode.js';
import { opcodeFor } from './opcodes/index.js';
import { counterEvents, neededSlots, type CounterUse } from './outstanding.js';
import { vectorPlace } from './places.js';
import { Sgpr, Vgpr } from './registers.js';
import { sequence, type ControlAction, type Action } from './action.js';

/** An instruction's effects and its action. */
export interface Decoded extends CounterUse {
  readonly effects: GfxEffects;
  readonly action: ControlAction & Pick<Action, 'write'>;
  readonly runsLast: boolean;
  readonly unit: Unit;
}

/**
 * An instruction that uses the decoding of the first one of its form. With a `renaming`, their vector
 * registers differ. The lender's action can then write routine calls, but it must not run.
 */
export interface Borrowed extends Issued {
  readonly lender: Decoded;
}

export function borrow(lender: Decoded, index: number, renaming?: Renaming): Borrowed {
  return { lender, index, unit: lender.unit, effects: lender.effects, renaming };
}

const DUAL_SEPARATOR = ' :: ';

/** What compiling gives. */
type Compiled = Pick<Decoded, 'effects' | 'runsLast' | 'slots'> & { readonly action: Action };

/** Undefined if the instruction is not modelled. A dual instruction gives that of its first half. */
export function opcodeOf(text: string): Opcode | undefined {
  return opcodeFor(mnemonicOf(text.split(' ', 1)[0]));
}

/** @param actionBefore May give an action to run first. */
export function decode(
  text: string,
  site: Site,
  actionBefore?: (effects: GfxEffects) => Action | undefined,
): Decoded {
  if (text.startsWith('.') || text.includes('/*')) {
    const message = `llvm-objdump finds no valid ${site.family} instruction here`;
    throw cannotRun('unsupported-instruction', message, {
      location: site.location,
      hint: 'LLVM 22 cannot read much of what a later one builds. For such code, set SPLICE_LLVM to that LLVM.',
    });
  }
  const { effects, action, runsLast, slots } = text.includes(DUAL_SEPARATOR)
    ? compileDual(text, site)
    : compile(new Instruction(text, site));
  const before = actionBefore?.(effects);
  return {
    effects,
    action: (before ? precededBy(before, action, runsLast) : action) as Decoded['action'],
    runsLast,
    slots,
    events: counterEvents(effects, site.location),
    unit: unitOf(effects),
  };
}

function precededBy(before: Action, action: Action, runsLast: boolean): Action {
  if (!runsLast) return sequence([before, action]);
  // Unlike a sequence, this passes on the state that the action may end the wave's turn with.
  return (wave) => {
    before(wave);
    return action(wave);
  };
}

function compile(instruction: Instruction): Compiled {
  const opcode = opcodeFor(instruction.mnemonic);
  if (!opcode) throw instruction.unsupported();
  const action = opcode.compile(instruction);
  instruction.requireAllTaken();
  const effects = instruction.effects(opcode);
  const slots = neededSlots(effects);
  const handOff = handOffAction(effects, instruction.site.sharing);
  if (handOff) return { effects, action: sequence([action, handOff]), runsLast: true, slots };
  return { effects, action, runsLast: instruction.runsLast, slots };
}

/** Both halves of a dual-issue instruction read their sources before either writes. */
function compileDual(text: string, site: Site): Compiled {
  const [first, second] = text.split(DUAL_SEPARATOR).map((half) => new Instruction(half, site));
  for (const half of [first, second]) {
    if (half.mnemonic === 'v_cndmask_b32')
      half.operands.push(half.alsoReads(half.laneMask(Sgpr.vcc)));
  }
  const overwritten = first.vgpr(0).index;
  const actions: Action[] = [];
  second.operands.forEach((operand, position) => {
    if (operand.type !== 'vgpr' || operand.index !== overwritten) return;
    second.operands[position] = { ...operand, index: Vgpr.moved };
    actions[0] = arrangeAction(Vgpr.moved, vectorPlace(site.waveSize, overwritten), UNCHANGED);
  });
  const [x, y] = [compile(first), compile(second)];
  return {
    effects: {
      ...x.effects,
      mnemonic: first.mnemonic + DUAL_SEPARATOR + second.mnemonic,
      reads: x.effects.reads.concat(y.effects.reads),
      writes: x.effects.writes.concat(y.effects.writes),
    },
    action: sequence([...actions, x.action, y.action]),
    runsLast: false,
    slots: x.slots.concat(y.slots),
  };
}
