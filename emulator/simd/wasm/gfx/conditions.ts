/** Scalar gfx instructions that make conditions and lane masks. Operands are as in scalar.ts. */
import { pair, setFlag, setPair, setWord, signed, testedPair, testedWord, word } from './words';

function savingExec32(d: usize, lanes: u32, exec: usize, scc: usize): bool {
  return setWord(d, word(exec)) && testedWord(exec, lanes, scc);
}

function savingExec64(d: usize, lanes: u64, exec: usize, scc: usize): bool {
  return setPair(d, pair(exec)) && testedPair(exec, lanes, scc);
}

export function s_and_b32(d: usize, a: usize, b: usize, scc: usize): bool {
  return testedWord(d, word(a) & word(b), scc);
}

export function s_or_b32(d: usize, a: usize, b: usize, scc: usize): bool {
  return testedWord(d, word(a) | word(b), scc);
}

export function s_xor_b32(d: usize, a: usize, b: usize, scc: usize): bool {
  return testedWord(d, word(a) ^ word(b), scc);
}

export function s_and_not1_b32(d: usize, a: usize, b: usize, scc: usize): bool {
  return testedWord(d, word(a) & ~word(b), scc);
}

export function s_and_saveexec_b32(d: usize, a: usize, exec: usize, scc: usize): bool {
  return savingExec32(d, word(a) & word(exec), exec, scc);
}

export function s_or_saveexec_b32(d: usize, a: usize, exec: usize, scc: usize): bool {
  return savingExec32(d, word(a) | word(exec), exec, scc);
}

export function s_and_not1_saveexec_b32(d: usize, a: usize, exec: usize, scc: usize): bool {
  return savingExec32(d, word(a) & ~word(exec), exec, scc);
}

export function s_and_b64(d: usize, a: usize, b: usize, scc: usize): bool {
  return testedPair(d, pair(a) & pair(b), scc);
}

export function s_or_b64(d: usize, a: usize, b: usize, scc: usize): bool {
  return testedPair(d, pair(a) | pair(b), scc);
}

export function s_xor_b64(d: usize, a: usize, b: usize, scc: usize): bool {
  return testedPair(d, pair(a) ^ pair(b), scc);
}

export function s_and_not1_b64(d: usize, a: usize, b: usize, scc: usize): bool {
  return testedPair(d, pair(a) & ~pair(b), scc);
}

export function s_and_saveexec_b64(d: usize, a: usize, exec: usize, scc: usize): bool {
  return savingExec64(d, pair(a) & pair(exec), exec, scc);
}

export function s_or_saveexec_b64(d: usize, a: usize, exec: usize, scc: usize): bool {
  return savingExec64(d, pair(a) | pair(exec), exec, scc);
}

export function s_and_not1_saveexec_b64(d: usize, a: usize, exec: usize, scc: usize): bool {
  return savingExec64(d, pair(a) & ~pair(exec), exec, scc);
}

/** `relation` is as in comparisons.ts. A comparison writes SCC alone. */
function compare(scc: usize, less: bool, greater: bool, relation: usize): bool {
  return setFlag(scc, ((word(relation) >> (1 - u32(less) + u32(greater))) & 1) !== 0);
}

export function compareScalarsS32(scc: usize, a: usize, b: usize, relation: usize): bool {
  return compare(scc, signed(a) < signed(b), signed(a) > signed(b), relation);
}

export function compareScalarsU32(scc: usize, a: usize, b: usize, relation: usize): bool {
  return compare(scc, word(a) < word(b), word(a) > word(b), relation);
}
