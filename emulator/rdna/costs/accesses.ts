/** What a memory instruction costs beyond what its text shows, read from the wave's registers. */
import { SHARED_APERTURE_HIGH, PRIVATE_APERTURE_HIGH } from '../../machine/device.js';
import { heapI32 } from '../../numerics/heap.js';
import { kernelCall } from '../../numerics/kernel-calls.js';
import { lastingWords } from '../../numerics/lasting-words.js';
import { simd } from '../../numerics/simd-kernels.js';
import { offsetOf } from '../alu/rows.js';
import type { CallWriter } from '../call-writer.js';
import type { Step } from '../step.js';
import { Instruction, type Site } from '../instruction.js';
import { ROW_LANES } from '../registers.js';
import type { GfxWave } from '../wave.js';
import { ConflictCounter } from './bank-conflicts.js';
import { accessBytes, mnemonicOf, VECTOR_READ, type Figure } from './classes.js';

export interface AccessCost {
  readonly figure: Figure;
  readonly measure: (wave: GfxWave) => number;
  /** For a wave with all lanes active: calls that stand in for `count`, which runs `measure`. */
  readonly writeForAllLanes?: (calls: CallWriter, count: Step) => void;
}

/** These use the crossbar of LDS, and none of its banks. */
const CROSS_LANE = /^ds_(b?permute|swizzle)/;

/** Empty for an instruction that only counts as one of its class. */
export function accessCosts(text: string, site: Site): AccessCost[] {
  if (VECTOR_READ.test(text)) {
    const bytes = accessBytes(mnemonicOf(text));
    const measure = (wave: GfxWave): number =>
      bytes * (countLanes(wave.lanes) + countLanes(wave.highLanes) - site.waveSize);
    // It only takes back what was counted for lanes that turn out to be inactive.
    return [{ figure: 'globalBytesRead', measure, writeForAllLanes: () => undefined }];
  }
  if (text.startsWith('flat_')) return flatCosts(new Instruction(text, site));
  if (!text.startsWith('ds_') || CROSS_LANE.test(text)) return [];
  const instruction = new Instruction(text, site);
  const returns = /^ds_load_|_rtn_/.test(instruction.mnemonic);
  const address = instruction.operands.at(Number(returns));
  if (address?.type !== 'vgpr') return [];
  const cost = conflictCost(instruction, address.index, activeLanes);
  return [site.waveSize === ROW_LANES ? skippingRepeats(cost, address.index) : cost];
}

function countLanes(lanes: number): number {
  if (lanes === -1) return ROW_LANES;
  let count = 0;
  for (let rest = lanes; rest !== 0; rest &= rest - 1) count++;
  return count;
}

/** Gives the lanes that take part, of the wave's first or second 32. */
type ChooseLanes = (wave: GfxWave, row: number) => number;

const activeLanes: ChooseLanes = (wave, row) => (row === 0 ? wave.lanes : wave.highLanes);

function conflictCost(instruction: Instruction, register: number, choose: ChooseLanes): AccessCost {
  const { mnemonic, site } = instruction;
  const loads = mnemonic.includes('_load_');
  const counter = ConflictCounter.of({ family: site.family, loads, bytes: accessBytes(mnemonic) });
  const offset = instruction.takeNumber('offset');
  // The two accesses of a `2addr` form lie whole words apart, so they conflict alike.
  const accesses = mnemonic.includes('_2addr_') ? 2 : 1;
  return {
    figure: loads ? 'ldsLoadConflicts' : 'ldsStoreConflicts',
    measure(wave) {
      let conflicts = 0;
      for (let row = 0; row < site.waveSize / ROW_LANES; row++) {
        const first = wave.wordOf(register) + ROW_LANES * row;
        conflicts += counter.count(heapI32, first, offset, choose(wave, row));
      }
      return accesses * conflicts;
    },
  };
}

/** An instruction mostly keeps its pattern of addresses. Once that proves free, a kernel spots it. */
function skippingRepeats({ figure, measure }: AccessCost, register: number): AccessCost {
  const freePattern = lastingWords(ROW_LANES);
  // Lanes that share one address never conflict.
  heapI32.fill(0, freePattern.at / 4, freePattern.at / 4 + ROW_LANES);
  return {
    figure,
    measure(wave) {
      const conflicts = measure(wave);
      if (conflicts === 0 && wave.allActive) {
        simd.copy32(freePattern.at, offsetOf(wave, register), 0, 0);
      }
      return conflicts;
    },
    writeForAllLanes(calls, count) {
      const addresses = calls.vector(register, 0);
      calls.call(kernelCall(simd.isMovedByWords, -freePattern.at, addresses), count);
    },
  };
}

/** Each lane of a flat access finds its space by the upper word of its address. */
function flatCosts(instruction: Instruction): AccessCost[] {
  const { mnemonic, operands, site } = instruction;
  const stores = mnemonic.includes('_store_');
  const returns = mnemonic.includes('_load_') || operands.length === 3;
  const register = instruction.vgpr(Number(returns)).index;
  const lanesWhere =
    (fits: (highWord: number) => boolean): ChooseLanes =>
    (wave, row) => {
      const first = wave.wordOf(register + 1) + ROW_LANES * row;
      let lanes = 0;
      for (let lane = 0; lane < ROW_LANES; lane++) {
        if (fits(heapI32[first + lane])) lanes |= 1 << lane;
      }
      return lanes & activeLanes(wave, row);
    };
  const inLds = lanesWhere((high) => high === SHARED_APERTURE_HIGH);
  const conflicts = conflictCost(instruction, register, inLds);
  if (stores) return [conflicts];

  const inGlobal = lanesWhere(
    (high) => high !== SHARED_APERTURE_HIGH && high !== PRIVATE_APERTURE_HIGH,
  );
  const bytes = accessBytes(mnemonic);
  const measure = (wave: GfxWave): number => {
    const highLanes = site.waveSize === 64 ? inGlobal(wave, 1) : 0;
    return bytes * (countLanes(inGlobal(wave, 0)) + countLanes(highLanes));
  };
  return [conflicts, { figure: 'globalBytesRead', measure }];
}
