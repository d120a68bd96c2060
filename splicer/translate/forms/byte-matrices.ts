/** `ldmatrix` and `stmatrix` of bytes, from sm_100 on. They move one element at a time. */
import type { Value } from '../ir/graph.js';
import { load, store } from '../ir/operations.js';
import { unsigned } from '../ir/types.js';
import type { Site } from '../ssa/site.js';
import type { Lowerings } from './lowering.js';
import { matrixCount, placeInFragment, rowAddresses } from './matrix.js';
import { WAVE_BARRIER } from './warp.js';

const BYTES = [0, 1, 2, 3];
const U8 = unsigned(8);

/** Narrow elements lie packed at the start of their row, and one may span two bytes. */
function elementAt({ build }: Site, row: Value, column: Value, width: number): Value {
  const byteAt = (offset: Value): Value => build.append(load('shared', U8), build.add(row, offset));
  if (width === 8) return byteAt(column);
  const bit = build.integer('mul', column, width);
  const ends = [bit, build.add(bit, width - 1)].map((each) =>
    byteAt(build.integer('shr', each, 3)),
  );
  const shifted = build.integer(
    'shr',
    build.resize(build.join(ends), 32),
    build.integer('and', bit, 7),
  );
  return build.resize(build.integer('and', shifted, 2 ** width - 1), 8);
}

function loadMatrices(site: Site): void {
  const { build } = site;
  const rowAt = rowAddresses(site, 1);
  const { group, thread } = placeInFragment(build);
  const isTransposed = site.has('trans');
  const width = site.has('b6x16_p32') ? 6 : site.has('b4x16_p64') ? 4 : 8;
  const element = (register: number, byte: number): Value => {
    const along = build.add(build.integer('shl', thread, 2), byte);
    if (!isTransposed) return elementAt(site, rowAt(register, group), along, width);
    return elementAt(
      site,
      rowAt(register & ~1, along),
      build.add(group, 8 * (register & 1)),
      width,
    );
  };
  const words = Array.from({ length: matrixCount(site) * (isTransposed ? 2 : 1) }, (_, register) =>
    build.join(BYTES.map((byte) => element(register, byte))),
  );
  site.writeAll(site.operand(0), words, 'b32');
}

function storeMatrices(site: Site): void {
  const { build } = site;
  const rowAt = rowAddresses(site, 0);
  const { group, thread } = placeInFragment(build);
  site.readAll(1, matrixCount(site), 'b32').forEach((word, matrix) => {
    for (const byte of BYTES) {
      const row = rowAt(matrix, build.add(build.integer('shl', thread, 1), byte & 1));
      const address = build.add(row, build.add(group, 8 * (byte >> 1)));
      build.append(store('shared', U8), address, build.part(word, byte, 8));
    }
  });
  build.append(WAVE_BARRIER);
}

export const BYTE_MATRIX_LOWERINGS: Lowerings = {
  loadByteMatrices: loadMatrices,
  storeByteMatrices: storeMatrices,
};
