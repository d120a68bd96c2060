/** A case's results as a short hash, in which all NaNs of its result's type are alike. */
import { createHash } from 'node:crypto';
import { floatTypeOf, type FloatType } from '../../../ptx/analysis/data-flow.js';
import { destinationOf } from '../../../ptx/instruction/accesses.js';
import type { PtxFunction } from '../../../ptx/syntax/ast.js';
import { registersIn } from '../../../ptx/syntax/operands.js';
import { instructionsIn } from '../../../ptx/zluda/flushing.js';
import { FLOAT_FORMATS } from '../float-values.js';
import type { Columns } from './results.js';

/** Of the last instruction that computes a float into a result, or into memory as an atomic. */
function resultTypeOf(entry: PtxFunction): FloatType | undefined {
  const types = instructionsIn([entry]).map((instruction) => {
    const destination = destinationOf(instruction);
    const written = destination ? registersIn(destination) : [];
    const isResult = written.some(({ register }) => /^%d\d/.test(register.name));
    const type = instruction.form.operands.at(0)?.type;
    return isResult || instruction.opcode === 'red' ? floatTypeOf(type) : undefined;
  });
  return types.findLast((type) => type !== undefined);
}

function withOneNan(column: Uint8Array, type: FloatType | undefined): Uint8Array {
  if (!type || !(type in FLOAT_FORMATS)) return column;
  const { width, mantissaBits } = FLOAT_FORMATS[type];
  const bytes = Uint8Array.from(column);
  const values = new { 16: Uint16Array, 32: Uint32Array, 64: BigUint64Array }[
    width as 16 | 32 | 64
  ](bytes.buffer);
  const magnitude = (1n << BigInt(width - 1)) - 1n;
  const infinity = (magnitude >> BigInt(mantissaBits)) << BigInt(mantissaBits);
  const size = width / 8;
  values.forEach((bits, index) => {
    if ((BigInt(bits) & magnitude) > infinity) bytes.fill(0xff, index * size, (index + 1) * size);
  });
  return bytes;
}

export function digestOf(entry: PtxFunction, columns: Columns): string {
  const type = resultTypeOf(entry);
  const hash = createHash('sha256');
  for (const column of columns) hash.update(withOneNan(column, type));
  return hash.digest('hex').slice(0, 8);
}
