/**
 * Finds the loads that wait for a flag. In machine code an atomic load can look like any other, but
 * a loop that only a change of memory can end shows what it is.
 */
import type { GfxEffects, RegisterUse } from '../effects.js';
import type { Branch } from '../object/branches.js';
import { Sgpr } from '../registers.js';

const LONGEST_LOOP = 32;
/** How far ahead of its loop a compiler puts a copy of the first round's load. */
const PEELED_WITHIN = 16;
/** Enough rounds for a value to pass through any chain of copies that a compiler leaves. */
const ROUNDS = 3;

const READS_MEMORY = /_load_|_atomic_|^ds_\w+_rtn_/;
const DOES_OTHER_WORK = /_store_|^s_barrier|^s_swappc|^v_wmma/;
/** With these, a loop gathers the lanes that have left it. */
const COMBINES_MASKS = /^s_(and|or|xor|mov|cselect)_/;

/** What a register's value follows from, apart from registers that the loop does not change. */
interface Origin {
  /** On how many rounds have run, as a counter does. */
  readonly counts: boolean;
  /** The positions in the loop of the loads that it depends on. */
  readonly loads: readonly number[];
}

const FIXED: Origin = { counts: false, loads: [] };

function namesOf(uses: readonly RegisterUse[]): string[] {
  return uses.flatMap(({ type, index, count }) =>
    Array.from({ length: count }, (_, word) => `${type} ${index + word}`),
  );
}

function isExec({ type, index }: RegisterUse): boolean {
  return type === 'sgpr' && (index === Sgpr.exec || index === Sgpr.exec + 1);
}

/** The positions of the loads that decide when the loop ends, if nothing else does. */
function decidingLoads(body: readonly GfxEffects[]): number[] {
  const origins = new Map<string, Origin>();
  for (const name of body.flatMap(({ writes }) => namesOf(writes))) {
    origins.set(name, { counts: true, loads: [] });
  }
  const originsOf = (uses: readonly RegisterUse[]): Origin[] =>
    namesOf(uses).map((name) => origins.get(name) ?? FIXED);

  const deciding = new Set<number>();
  for (let round = 1; round <= ROUNDS; round++) {
    for (const [position, { reads, writes, access, mnemonic, class: kind }] of body.entries()) {
      const counts = originsOf(reads.filter((use) => !isExec(use))).some((each) => each.counts);
      const inherited = new Set(originsOf(reads).flatMap(({ loads }) => loads));
      const loads = access ? [position] : [...inherited];
      for (const name of namesOf(writes)) origins.set(name, { counts, loads });
      if (kind === 'branch') for (const load of loads) deciding.add(load);
      else if (round === ROUNDS && counts && !COMBINES_MASKS.test(mnemonic)) return [];
    }
  }
  return [...deciding];
}

function mnemonicIn(text: string): string {
  return text.split(' ', 1)[0];
}

/** `while (!flag)` may become one load ahead of the loop, a branch around it, and the loop. */
function peeledCopy(texts: readonly string[], loopStart: number, load: number): number | undefined {
  const first = Math.max(loopStart - PEELED_WITHIN, 0);
  const before = texts.slice(first, loopStart);
  const last = before.findLastIndex(
    (text) => READS_MEMORY.test(text) || DOES_OTHER_WORK.test(text),
  );
  const isAlike = last >= 0 && mnemonicIn(before[last]) === mnemonicIn(texts[load]);
  const canSkipLoop = before.slice(last + 1).some((text) => text.startsWith('s_cbranch'));
  return isAlike && canSkipLoop ? first + last : undefined;
}

/** @param effectsAt Undefined for an instruction that is not modelled. */
export function findPolls(
  texts: readonly string[],
  branches: readonly Branch[],
  effectsAt: (index: number) => GfxEffects | undefined,
): Set<number> {
  const polls = new Set<number>();
  for (const { from, to } of branches) {
    if (to > from || from - to >= LONGEST_LOOP) continue;
    const lines = texts.slice(to, from + 1);
    if (lines.some((text) => DOES_OTHER_WORK.test(text))) continue;
    if (!lines.some((text) => READS_MEMORY.test(text))) continue;
    const body = lines.map((_, position) => effectsAt(to + position));
    // A jump back to an earlier block, across the end of the kernel, makes no loop.
    if (!body.every((each) => each !== undefined) || lines.includes('s_endpgm')) continue;
    for (const load of decidingLoads(body).map((position) => to + position)) {
      polls.add(load).add(peeledCopy(texts, to, load) ?? load);
    }
  }
  return polls;
}
