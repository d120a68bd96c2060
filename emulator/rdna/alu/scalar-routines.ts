/** The routine calls of scalar instructions. */
import { constantRow } from '../../simd/routine-calls.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import { signExtend } from '../../numerics/bits.js';
import type { Instruction } from '../instruction.js';
import type { Operand } from '../operands.js';
import { constantTable, type Place } from '../places.js';
import { Sgpr, sgprOffset } from '../registers.js';
import { withCalls, type Action } from '../action.js';
import { BIT, type Kind } from './kinds.js';
import { constantWords } from './uniform-sources.js';

/** Once its constant is widened, each of these does what another instruction does. */
const ALIKE: Readonly<Record<string, string>> = {
  s_movk_i32: 's_mov_b32',
  s_addk_i32: 's_add_i32',
  s_mulk_i32: 's_mul_i32',
};

/** The scalar routines in simd/wasm/gfx/ bear gfx11's names of their instructions. */
function scalarRoutine(mnemonic: string): WarpRoutine | undefined {
  const routines = simd as unknown as Partial<Record<string, WarpRoutine>>;
  if (!/^s_cmpk?_\w+_[iu]32$/.test(mnemonic)) return routines[ALIKE[mnemonic] ?? mnemonic];
  return mnemonic.endsWith('i32') ? simd.compareScalarsS32 : simd.compareScalarsU32;
}

function placeOf(instruction: Instruction, operand: Operand, kind: Kind): Place | undefined {
  if (operand.type === 'sgpr' && kind.bits >= 32) {
    return sgprOffset(instruction.site.waveSize, operand.index);
  }
  if (!('value' in operand)) return undefined;
  const words = constantWords(instruction, operand, kind);
  if (kind.bits === 64) return constantTable(words);
  if (kind.bits === 32) return constantRow(words[0]);
  return constantRow(kind.signed ? signExtend(words[0], 16) : words[0] & 0xffff);
}

/** What a scalar routine is called with. Only a comparison has a `relation`. */
export interface ScalarUse {
  readonly operands: readonly Operand[];
  readonly kinds: readonly Kind[];
  readonly relation?: number;
}

export function withScalarRoutine(
  instruction: Instruction,
  action: Action,
  { operands, kinds, relation }: ScalarUse,
): Action {
  const routine = scalarRoutine(instruction.mnemonic);
  if (!routine) return action;
  const a = placeOf(instruction, operands[0], kinds[0]);
  const b = (kinds[1] ?? BIT) === BIT ? 0 : placeOf(instruction, operands[1], kinds[1]);
  if (a === undefined || b === undefined) return action;
  const { waveSize } = instruction.site;
  const scc = sgprOffset(waveSize, Sgpr.scc);
  const d = relation === undefined ? sgprOffset(waveSize, instruction.scalarDestination(0)) : scc;
  const c = relation === undefined ? scc : constantRow(relation);
  return withCalls(action, (calls) => calls.routine(routine, d, a, b, c));
}
