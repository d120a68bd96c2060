/** What a memory instruction costs beyond what its text shows, read from the wave's registers. */
import { SHARED_APERTURE_HIGH, PRIVATE_APERTURE_HIGH } from '../../machine/device.js';
import { heapI32 } from '../../simd/heap.js';
import { routineCall } from '../../simd/routine-calls.js';
import { lastingWords } from '../../simd/lasting-words.js';
import { simd } from '../../simd/routines.js';
import { offsetOf } from '../alu/rows.js';
import { countOnes } from '../../numerics/bits.js';
import type { CallWriter } from '../call-writer.js';
import type { Address, GfxEffects, MemoryAccess } from '../effects.js';
import type { Site } from '../instruction.js';
import { ROW_LANES } from '../registers.js';
import type { Action } from '../action.js';
import type { GfxWave } from '../wave.js';
import { ConflictPatterns } from './bank-conflicts.js';
import type { Figure } from './figures.js';

export interface AccessCost {
  readonly figure: Figure;
  readonly measure: (wave: GfxWave) => number;
  /** For a wave with all lanes active: calls that stand in for `addCost`, which runs `measure`. */
  readonly writeForAllLanes?: (calls: CallWriter, addCost: Action) => void;
}

export function readsGlobalByLane({ path, kind }: MemoryAccess): boolean {
  return (path === 'global' || path === 'buffer') && kind !== 'store';
}

/** Empty for an instruction that has no cost but that of its class. */
export function accessCosts({ access, address }: GfxEffects, site: Site): AccessCost[] {
  if (access && readsGlobalByLane(access)) {
    // The running sums assume that all lanes read. This takes back the bytes of the inactive ones.
    const measure = (wave: GfxWave): number =>
      access.bytes * (countOnes(wave.lanes) + countOnes(wave.highLanes) - site.waveSize);
    return [{ figure: 'globalBytesRead', measure, writeForAllLanes: () => undefined }];
  }
  if (!access || !address) return [];
  if (access.path === 'flat') return flatCosts(access, address, site);
  if (access.path !== 'lds') return [];
  const cost = conflictCost(access, address, site, activeLanes);
  return [site.waveSize === ROW_LANES ? skippingRepeats(cost, address.vector) : cost];
}

/** Gives the lanes that take part, of the wave's first or second 32. */
type ChooseLanes = (wave: GfxWave, row: number) => number;

const activeLanes: ChooseLanes = (wave, row) => (row === 0 ? wave.lanes : wave.highLanes);

function conflictCost(
  { kind, bytes, hasTwoAddresses }: MemoryAccess,
  { vector, offset }: Address,
  site: Site,
  choose: ChooseLanes,
): AccessCost {
  const loads = kind === 'load';
  const patterns = ConflictPatterns.of({ family: site.family, loads, bytes });
  // The two accesses of a `2addr` form lie whole words apart, so they conflict alike.
  const accesses = hasTwoAddresses ? 2 : 1;
  return {
    figure: loads ? 'ldsLoadConflicts' : 'ldsStoreConflicts',
    measure(wave) {
      let conflicts = 0;
      for (let row = 0; row < site.waveSize / ROW_LANES; row++) {
        const first = wave.wordOf(vector) + ROW_LANES * row;
        conflicts += patterns.conflictsOf(heapI32, first, offset, choose(wave, row));
      }
      return accesses * conflicts;
    },
  };
}

/**
 * An instruction's lanes usually lie the same way each time it runs. The last pattern that had no
 * conflict is kept, and a routine skips the measuring while the addresses still follow it.
 */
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
    writeForAllLanes(calls, addCost) {
      const addresses = calls.vector(register, 0);
      calls.call(routineCall(simd.isMovedByWords, -freePattern.at, addresses), addCost);
    },
  };
}

/** Each lane of a flat access finds its space by the upper word of its address. */
function flatCosts(access: MemoryAccess, address: Address, site: Site): AccessCost[] {
  const lanesWhere =
    (fits: (highWord: number) => boolean): ChooseLanes =>
    (wave, row) => {
      const first = wave.wordOf(address.vector + 1) + ROW_LANES * row;
      let lanes = 0;
      for (let lane = 0; lane < ROW_LANES; lane++) {
        if (fits(heapI32[first + lane])) lanes |= 1 << lane;
      }
      return lanes & activeLanes(wave, row);
    };
  const inLds = lanesWhere((high) => high === SHARED_APERTURE_HIGH);
  const conflicts = conflictCost(access, address, site, inLds);
  if (access.kind === 'store') return [conflicts];

  const inGlobal = lanesWhere(
    (high) => high !== SHARED_APERTURE_HIGH && high !== PRIVATE_APERTURE_HIGH,
  );
  const measure = (wave: GfxWave): number => {
    const highLanes = site.waveSize === 64 ? inGlobal(wave, 1) : 0;
    return access.bytes * (countOnes(inGlobal(wave, 0)) + countOnes(highLanes));
  };
  return [conflicts, { figure: 'globalBytesRead', measure }];
}
