/** The usual buffer access: a raw descriptor, and every active lane in range. */
import { BufferField } from '../../../rdna/memory/buffer-record';
import { laneMasks, REGISTER_BYTES } from '../lanes';
import { field, registerIn } from '../records';

/** The last word of a descriptor that has a format, counts bytes, and asks for nothing else. */
const RAW = 0x30004000;
/** It changes nothing while compression is off. */
const COMPRESSED_WRITES = 1 << 24;

/** Writes the descriptor's base plus the scalar offset, or declines. */
export function enterBuffer(record: usize, base: usize, _lanes: i32): bool {
  const descriptor = registerIn(record, BufferField.descriptor, base);
  if (field(descriptor, 1) >>> 16 !== 0) return false;
  if ((field(descriptor, 3) & ~COMPRESSED_WRITES) !== RAW) return false;

  const offsets = registerIn(record, BufferField.offsets, base);
  const exec = registerIn(record, BufferField.exec, base);
  let highest = i32x4.splat(0);
  for (let row = 0; row < field(record, BufferField.rows); row++) {
    for (let at = 0; at < REGISTER_BYTES; at += 16) {
      const words = v128.load(offsets + row * REGISTER_BYTES + at);
      highest = i32x4.max_u(highest, v128.and(words, laneMasks(field(exec, row) >> (at >> 2))));
    }
  }
  highest = i32x4.max_u(highest, i32x4.shuffle(highest, highest, 2, 3, 0, 1));
  highest = i32x4.max_u(highest, i32x4.shuffle(highest, highest, 1, 0, 3, 2));

  const scalarOffset = u64(load<u32>(registerIn(record, BufferField.scalarOffset, base)));
  const lastStart = scalarOffset + u64(u32(i32x4.extract_lane(highest, 0)));
  if (lastStart + u64(field(record, BufferField.reach)) > u64(load<u32>(descriptor, 8)))
    return false;
  store<u64>(registerIn(record, BufferField.start, base), load<u64>(descriptor) + scalarOffset);
  return true;
}
