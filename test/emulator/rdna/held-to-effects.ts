/**
 * Holds execution to each instruction's `GfxEffects`. While an instruction runs, every register that
 * they do not list is inverted. A read that they omit then spoils the result, and a write that they
 * omit throws.
 */
import type { Program } from '../../../emulator/machine/kernel.js';
import type { CodeObject } from '../../../emulator/rdna/code-object.js';
import { Code } from '../../../emulator/rdna/code.js';
import type { GfxEffects, RegisterUse } from '../../../emulator/rdna/effects.js';
import { gfxProgram } from '../../../emulator/rdna/program.js';
import { Sgpr } from '../../../emulator/rdna/registers.js';
import type { GfxWave } from '../../../emulator/rdna/wave.js';
import { heapI32 } from '../../../emulator/simd/heap.js';

const VGPRS = [...Array(64).keys()];
const SGPRS = [...Array(Sgpr.exec + 2).keys(), Sgpr.scc];
/** Later instructions are only further rounds of a loop. */
const MOST_CHECKED = 400;

function lists(uses: readonly RegisterUse[], type: string, index: number) {
  return uses.some(
    (use) => use.type === type && use.index <= index && index < use.index + use.count,
  );
}

/** Returns what undoes it, and checks it, once the instruction has run. */
function scramble({ mnemonic, reads, writes }: GfxEffects, type, indexes, words, wordsEach) {
  const before = words.slice();
  const unwritten = indexes.filter((index) => !lists(writes, type, index));
  const invert = (index: number) => {
    if (lists(reads, type, index)) return;
    const bits = index === Sgpr.scc ? 1 : -1;
    for (let at = index * wordsEach; at < (index + 1) * wordsEach; at++) words[at] ^= bits;
  };
  unwritten.forEach(invert);
  return () => {
    for (const index of unwritten) {
      invert(index);
      for (let at = index * wordsEach; at < (index + 1) * wordsEach; at++) {
        if (words[at] !== before[at]) throw new Error(`${mnemonic} wrote ${type} ${index}`);
      }
    }
  };
}

export function heldToEffects<Result>(
  object: CodeObject,
  kernel: string,
  run: (program: Program) => Result,
) {
  const code = Code.of(object, object.kernels[0].waveSize);
  const undoings = new Map<GfxWave, (() => void)[]>();
  let checked = 0;
  code.setHook((effects) => (wave) => {
    undoings.get(wave)?.forEach((undo) => undo());
    undoings.delete(wave);
    if (effects.isIndexed || effects.mnemonic === 's_endpgm' || checked++ > MOST_CHECKED) return;
    const vgprs = heapI32.subarray(wave.wordOf(0), wave.wordOf(VGPRS.length));
    undoings.set(wave, [
      scramble(effects, 'vgpr', VGPRS, vgprs, wave.size),
      scramble(effects, 'sgpr', SGPRS, wave.sgprs, 1),
    ]);
  });
  try {
    return run(gfxProgram(object, kernel, true));
  } finally {
    code.setHook(() => undefined);
  }
}
