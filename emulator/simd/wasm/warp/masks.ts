/** Routines that read or write a lane mask or a single word, given by its heap offset. */
import { broadcast, REGISTER_BYTES, selectLanes } from '../lanes';

enum Test {
  lessUnsigned,
  carry,
  carryAfterCarry,
}

/** -1 in the lanes whose bit is set, for the vector at byte `at` of a register. */
function carriesAt(mask: usize, at: i32): v128 {
  const bits = i32x4(1, 2, 4, 8);
  return i32x4.eq(v128.and(i32x4.splat(load<i32>(mask) >> (at >> 2)), bits), bits);
}

function holds(test: Test, x: v128, y: v128, carries: v128): v128 {
  if (test === Test.lessUnsigned) return i32x4.lt_u(x, y);
  const room = v128.not(y);
  if (test === Test.carry) return i32x4.gt_u(x, room);
  return v128.or(i32x4.gt_u(x, room), v128.and(i32x4.eq(x, room), carries));
}

function maskOf(test: Test, d: usize, a: usize, b: usize, mask: usize): bool {
  let lanes = 0;
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const results = holds(test, v128.load(a + at), v128.load(b + at), carriesAt(mask, at));
    lanes |= i32x4.bitmask(results) << (at >> 2);
  }
  store<i32>(d, lanes);
  return true;
}

export function maskLessU32(d: usize, a: usize, b: usize): bool {
  return maskOf(Test.lessUnsigned, d, a, b, d);
}

export function maskCarry32(d: usize, a: usize, b: usize): bool {
  return maskOf(Test.carry, d, a, b, d);
}

export function maskCarryAfterCarry32(d: usize, a: usize, b: usize, mask: usize): bool {
  return maskOf(Test.carryAfterCarry, d, a, b, mask);
}

export function addWithCarry32(d: usize, a: usize, b: usize, mask: usize): bool {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const sum = i32x4.add(v128.load(a + at), v128.load(b + at));
    v128.store(d + at, i32x4.sub(sum, carriesAt(mask, at)));
  }
  return true;
}

export function selectByMask(d: usize, ifClear: usize, ifSet: usize, mask: usize): bool {
  selectLanes(d, ifSet, ifClear, load<i32>(mask));
  return true;
}

export function broadcastWord(d: usize, word: usize): bool {
  broadcast(d, load<i32>(word));
  return true;
}

export function copyWord(d: usize, word: usize): bool {
  store<i32>(d, load<i32>(word));
  return true;
}
