// https://docs.nvidia.com/cuda/parallel-thread-execution/#data-movement-and-conversion-instructions-mov
import type { Value } from '../ir/graph.js';
import type { Site } from '../ssa/site.js';
import { toGeneric } from '../ssa/symbols.js';
import { joinEncoded } from './convert.js';
import { callOnIntegers, giving, type Lowerings } from './lowering.js';

/** Besides copying, it packs a list of registers into one, or unpacks one. */
function move(site: Site): void {
  const { build, type, form } = site;
  const [target, source] = [site.operand(0), site.operand(1)];
  if (form.vectorSize > 1) return site.writeAll(target, site.readAll(1, form.vectorSize));
  const [targets, sources] = [site.members(target), site.members(source)];
  if (targets.length === 1 && sources.length === 1)
    return site.write(targets[0], site.read(sources[0], type));

  const bits = site.bitsOf(type);
  const whole = joinEncoded(
    site,
    sources.map((part) => site.read(part, `b${bits / sources.length}`)),
  );
  const partBits = site.bitsOf(`b${bits / targets.length}`);
  site.writeAll(
    target,
    targets.map((_, index) => build.part(whole, index, partBits)),
    `b${partBits}`,
  );
}

function convertAddress(site: Site, address: Value): Value {
  const [space] = site.form.spaces;
  if (!site.has('to')) return toGeneric(site, space, address);
  return space === 'shared' || space === 'local' ? site.build.resize(address, 32) : address;
}

function isInSpace(site: Site, address: Value): Value {
  const [space] = site.form.spaces;
  if (space === 'const' || space === 'param')
    throw site.refuse('on a Radeon, that is global memory');
  return callOnIntegers(site, `is_${space}`, [address], 1);
}

export const MOVE_LOWERINGS: Lowerings = {
  movePredicate: giving((_, value) => value),
  mov: move,
  cvta: giving(convertAddress),
  isspacep: giving(isInSpace),
};
