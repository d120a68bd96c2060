import type { FormName } from '../../../ptx/instruction/table.js';
import type { Value } from '../ir/graph.js';
import { pure, placeholders } from '../ir/operations.js';
import { integerName, unsigned } from '../ir/types.js';
import { isSignedType, type Site } from '../ssa/site.js';

/** Translates one instruction. */
export type Lowering = (site: Site) => void;
export type Lowerings = Partial<Record<FormName, Lowering>>;

/** For an instruction with one result, which follows from its sources. */
export function giving(compute: (site: Site, ...sources: Value[]) => Value): Lowering {
  return (site) => site.write(site.operand(0), compute(site, ...site.sources()));
}

/** Such as `int32_t` for `s32`. */
export function cppInteger(site: Site, type = site.type): string {
  return integerName(site.bitsOf(type), isSignedType(type));
}

/** Calls a function of the headers that takes and gives integers. */
export function callOnIntegers(
  { build }: Site,
  name: string,
  args: readonly Value[],
  bits = args[0].type.bits,
): Value {
  const takes = args.map(({ type }) => unsigned(type.bits));
  return build.apply(pure(`${name}(${placeholders(args.length)})`, takes, unsigned(bits)), ...args);
}

/** Applies a function of 16-bit values to both halves of 32-bit ones. */
export function onHalves(
  { build }: Site,
  pairs: readonly Value[],
  compute: (...halves: Value[]) => Value,
): Value {
  return build.join(
    [0, 1].map((half) => compute(...pairs.map((pair) => build.part(pair, half, 16)))),
  );
}
