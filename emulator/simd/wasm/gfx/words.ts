/** What the scalar routines share. */

export function word(at: usize): u32 {
  return load<u32>(at);
}

export function signed(at: usize): i32 {
  return load<i32>(at);
}

export function pair(at: usize): u64 {
  return load<u64>(at);
}

export function setWord(d: usize, value: u32): bool {
  store<u32>(d, value);
  return true;
}

export function setPair(d: usize, value: u64): bool {
  store<u64>(d, value);
  return true;
}

export function setFlag(scc: usize, holds: bool): bool {
  return setWord(scc, u32(holds));
}

/** SCC says whether any bit is set. */
export function testedWord(d: usize, value: u32, scc: usize): bool {
  return setWord(d, value) && setFlag(scc, value !== 0);
}

export function testedPair(d: usize, value: u64, scc: usize): bool {
  return setPair(d, value) && setFlag(scc, value !== 0);
}
