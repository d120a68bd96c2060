import type { SourceLocation } from '../../../support/errors.js';
import type { CodeObject } from '../code-object.js';

/** gfx11 asks for the old value with `glc`, and gfx12 with a hint. LLVM asks only if it is used. */
const RETURNS = /^(global|flat|buffer)_atomic_.*( glc|RETURN)|^ds_\w+_rtn_/;

/** HIP's headers put these into every object. Their atomics only queue text for the host. */
const PRINTING_FUNCTIONS = /^__assert_fail$|^__ockl_(f?printf|hostcall)/;

/**
 * The first atomic whose old value the code uses.
 *
 * @param skipped The names of kernels whose code does not count.
 */
export function findReturningAtomic(
  { file, listings, symbols }: CodeObject,
  skipped: readonly string[],
): SourceLocation | undefined {
  const others = symbols.filter(
    ({ name }) => skipped.includes(name) || PRINTING_FUNCTIONS.test(name),
  );
  const isSkipped = (at: number): boolean =>
    others.some(({ address, size }) => address <= at && at < address + size);
  for (const { texts, addresses, sourceLines } of Object.values(listings)) {
    const index = texts.findIndex((text, at) => RETURNS.test(text) && !isSkipped(addresses[at]));
    if (index >= 0) return { ...(sourceLines[index] ?? { file }), text: texts[index] };
  }
  return undefined;
}
