/** PTX's moves between the lanes of a whole warp. */
import { ShuffleField, ShuffleMode } from '../../ptx-codes';
import { commit, REGISTER_BYTES, stage, transpose } from '../lanes';
import { field, registerIn } from '../records';

const HALFWAY = memory.data(2 * REGISTER_BYTES, 64);

export function shuffleLanes(record: usize, base: usize, _lanes: i32): bool {
  const mode = field(record, ShuffleField.mode);
  const a = registerIn(record, ShuffleField.a, base);
  const b = registerIn(record, ShuffleField.b, base);
  const c = registerIn(record, ShuffleField.c, base);
  let valid = 0;
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const own = i32x4.add(i32x4.splat(at >> 2), i32x4(0, 1, 2, 3));
    const laneBits = i32x4.splat(31);
    const operand = v128.and(v128.load(b + at), laneBits);
    const segmentMask = v128.and(i32x4.shr_u(v128.load(c + at), 8), laneBits);
    const bound = v128.bitselect(own, v128.and(v128.load(c + at), laneBits), segmentMask);
    let source = v128.xor(own, operand);
    if (mode === ShuffleMode.up) source = i32x4.sub(own, operand);
    else if (mode === ShuffleMode.down) source = i32x4.add(own, operand);
    else if (mode === ShuffleMode.idx) source = v128.bitselect(own, operand, segmentMask);
    const inRange = mode === ShuffleMode.up ? i32x4.ge_s(source, bound) : i32x4.le_s(source, bound);
    valid |= i32x4.bitmask(inRange) << (at >> 2);

    const from = i32x4.add(i32x4.splat(i32(a)), i32x4.shl(v128.bitselect(source, own, inRange), 2));
    let words = v128.load32_zero(i32x4.extract_lane(from, 0));
    words = v128.load32_lane(i32x4.extract_lane(from, 1), words, 1);
    words = v128.load32_lane(i32x4.extract_lane(from, 2), words, 2);
    stage(at, v128.load32_lane(i32x4.extract_lane(from, 3), words, 3));
  }
  store<i32>(registerIn(record, ShuffleField.p, base), valid);
  return commit(registerIn(record, ShuffleField.d, base), i32x4.splat(0));
}

/** Riffles the 64 halves of a register, as one would a deck of cards. */
function riffle(to: usize, from: usize): void {
  for (let at = 0; at < REGISTER_BYTES / 2; at += 16) {
    const x = v128.load(from + at);
    const y = v128.load(from + at, REGISTER_BYTES / 2);
    v128.store(to + 2 * at, i16x8.shuffle(x, y, 0, 8, 1, 9, 2, 10, 3, 11));
    v128.store(to + 2 * at, i16x8.shuffle(x, y, 4, 12, 5, 13, 6, 14, 7, 15), 16);
  }
}

/** Of 8 x 8 halves. Each riffle rotates the six bits of a half's position by one. */
export function transposeHalves(d: usize, a: usize): bool {
  riffle(HALFWAY, a);
  riffle(HALFWAY + REGISTER_BYTES, HALFWAY);
  riffle(d, HALFWAY + REGISTER_BYTES);
  return true;
}

/** `a` is eight lanes within the first of four registers in a row. Each lane has a row of a matrix. */
export function rowsToMatrix(d: usize, a: usize): bool {
  for (let quad = 0; quad < 2; quad++) {
    const to = d + 64 * quad;
    const from = a + 16 * quad;
    transpose(
      to,
      to + 16,
      to + 32,
      to + 48,
      v128.load(from),
      v128.load(from, REGISTER_BYTES),
      v128.load(from, 2 * REGISTER_BYTES),
      v128.load(from, 3 * REGISTER_BYTES),
    );
  }
  return true;
}

/** The reverse of `rowsToMatrix`. */
export function matrixToRows(d: usize, a: usize): bool {
  for (let quad = 0; quad < 2; quad++) {
    const to = d + 16 * quad;
    const from = a + 64 * quad;
    transpose(
      to,
      to + REGISTER_BYTES,
      to + 2 * REGISTER_BYTES,
      to + 3 * REGISTER_BYTES,
      v128.load(from),
      v128.load(from, 16),
      v128.load(from, 32),
      v128.load(from, 48),
    );
  }
  return true;
}
