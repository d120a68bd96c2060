/** Routines on PTX's predicates: words with a bit for each lane. */
import { EQUAL, GREATER, LESS, MergeField, UNORDERED } from '../../ptx-codes';
import { mergeLanes, REGISTER_BYTES } from '../lanes';
import { field, registerIn } from '../records';
import { wideAt } from '../warp/wide';

enum Type {
  signed,
  unsigned,
  float,
}

enum Test {
  less,
  unordered,
}

function allOrNone(set: i32, member: i32): i32 {
  return (set & member) !== 0 ? -1 : 0;
}

function passes(test: Test, type: Type, a: usize, b: usize): v128 {
  const x = v128.load(a);
  const y = v128.load(b);
  if (test === Test.unordered) return v128.or(f32x4.ne(x, x), f32x4.ne(y, y));
  if (type === Type.float) return f32x4.lt(x, y);
  return type === Type.signed ? i32x4.lt_s(x, y) : i32x4.lt_u(x, y);
}

function outcome(accepted: i32, less: i32, greater: i32): i32 {
  const equal = ~(less | greater) & allOrNone(accepted, EQUAL);
  return equal | (less & allOrNone(accepted, LESS)) | (greater & allOrNone(accepted, GREATER));
}

/** A bit for each of the sixteen lanes at `a` and `b`, which is set if its words pass `test`. */
function sixteenBits(test: Test, type: Type, a: usize, b: usize): i32 {
  const first = i16x8.narrow_i32x4_s(passes(test, type, a, b), passes(test, type, a + 16, b + 16));
  const second = i16x8.narrow_i32x4_s(
    passes(test, type, a + 32, b + 32),
    passes(test, type, a + 48, b + 48),
  );
  return i8x16.bitmask(i8x16.narrow_i16x8_s(first, second));
}

function lanesThat(test: Test, type: Type, a: usize, b: usize): i32 {
  const half = REGISTER_BYTES / 2;
  return sixteenBits(test, type, a, b) | (sixteenBits(test, type, a + half, b + half) << 16);
}

function compare(type: Type, d: usize, a: usize, b: usize, accepted: i32): bool {
  // Only what `accepted` tells from equality has to be worked out.
  const telling = accepted ^ allOrNone(accepted, EQUAL);
  let other = 0;
  if ((telling & LESS) !== 0) other |= lanesThat(Test.less, type, a, b);
  if ((telling & GREATER) !== 0) other |= lanesThat(Test.less, type, b, a);
  if (type === Type.float && (telling & UNORDERED) !== 0) {
    other |= lanesThat(Test.unordered, type, a, b);
  }
  store<i32>(d, other ^ allOrNone(accepted, EQUAL));
  return true;
}

function compareWide(type: Type, d: usize, a: usize, b: usize, accepted: i32): bool {
  let less = 0;
  let greater = 0;
  for (let lane = 0; lane < 32; lane++) {
    const x = wideAt(a + 4 * lane);
    const y = wideAt(b + 4 * lane);
    less |= i32(type === Type.signed ? x < y : u64(x) < u64(y)) << lane;
    greater |= i32(type === Type.signed ? x > y : u64(x) > u64(y)) << lane;
  }
  store<i32>(d, outcome(accepted, less, greater));
  return true;
}

export function relateS32(d: usize, a: usize, b: usize, accepted: i32): bool {
  return compare(Type.signed, d, a, b, accepted);
}

export function relateU32(d: usize, a: usize, b: usize, accepted: i32): bool {
  return compare(Type.unsigned, d, a, b, accepted);
}

export function relateF32(d: usize, a: usize, b: usize, accepted: i32): bool {
  return compare(Type.float, d, a, b, accepted);
}

export function relateS64(d: usize, a: usize, b: usize, accepted: i32): bool {
  return compareWide(Type.signed, d, a, b, accepted);
}

export function relateU64(d: usize, a: usize, b: usize, accepted: i32): bool {
  return compareWide(Type.unsigned, d, a, b, accepted);
}

/** Bit 2a + b of `table` is the result for bits a and b. */
export function combinePredicates(d: usize, a: usize, b: usize, table: i32): bool {
  const x = load<i32>(a);
  const y = load<i32>(b);
  const ifClear = (~y & allOrNone(table, 1)) | (y & allOrNone(table, 2));
  const ifSet = (~y & allOrNone(table, 4)) | (y & allOrNone(table, 8));
  store<i32>(d, (~x & ifClear) | (x & ifSet));
  return true;
}

export function mergeResult(record: usize, base: usize, listLanes: i32): bool {
  const guard = load<i32>(registerIn(record, MergeField.guard, base));
  const lanes = listLanes & (guard ^ field(record, MergeField.guardFlip));
  const to = registerIn(record, MergeField.to, base);
  const from = registerIn(record, MergeField.from, base);
  const end = field(record, MergeField.rows) * REGISTER_BYTES;
  if (end === 0) store<i32>(to, (load<i32>(to) & ~lanes) | (load<i32>(from) & lanes));
  for (let row = 0; row < end; row += REGISTER_BYTES) mergeLanes(to + row, from + row, lanes);
  return true;
}
