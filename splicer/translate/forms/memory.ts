/** Loads, stores, atomics and fences. */
import type { Operand } from '../../../ptx/syntax/ast.js';
import { actingClassOf } from '../../../ptx/zluda/flushing.js';
import type { Space, Value } from '../ir/graph.js';
import { addressType, effect, load, placeholders, pure, store } from '../ir/operations.js';
import { FLOAT_TYPES, U32, U64, unsigned, vectorOf, VOID, type ValueType } from '../ir/types.js';
import { readSlot, slotAt, writeSlot } from '../ssa/calls.js';
import type { Site } from '../ssa/site.js';
import { addressAt, parameterOffset, type Address } from '../ssa/symbols.js';
import { cppInteger, type Lowerings } from './lowering.js';

const ORDERS = {
  weak: 'RELAXED',
  volatile: 'RELAXED',
  relaxed: 'RELAXED',
  acquire: 'ACQUIRE',
  release: 'RELEASE',
  acq_rel: 'ACQ_REL',
  sc: 'SEQ_CST',
};

/** As template arguments. */
function orderAndScope(site: Site, usual: keyof typeof ORDERS = 'relaxed'): string {
  const scope = site.has('cta') ? 'WRKGRP' : site.has('sys') ? 'SYSTEM' : 'DEVICE';
  return `__ATOMIC_${ORDERS[site.form.ordering ?? usual]}, __MEMORY_SCOPE_${scope}`;
}

function isStrong({ form: { ordering } }: Site): boolean {
  return ordering !== undefined && ordering !== 'weak';
}

/** What one access moves: a scalar of up to 64 bits, or words. Narrow elements go in words too. */
function accessType(bits: number, count: number): ValueType {
  return count === 1 || bits * count <= 32
    ? unsigned(bits * count)
    : vectorOf(U32, (bits * count) / 32);
}

export function elementsOf({ build }: Site, moved: Value, bits: number): Value[] {
  const words = build.elements(moved);
  const wordBits = words[0].type.bits;
  const count = (words.length * wordBits) / bits;
  return Array.from({ length: count }, (_, index) => {
    if (bits > wordBits) return build.join(words.slice(2 * index, 2 * index + 2));
    const perWord = wordBits / bits;
    return build.part(words[Math.floor(index / perWord)], index % perWord, bits);
  });
}

export function packedElements({ build }: Site, elements: readonly Value[]): Value {
  const { bits } = elements[0].type;
  if (!accessType(bits, elements.length).element) return build.join(elements);
  const words = Array.from({ length: (bits * elements.length) / 32 }, (_, word) =>
    bits > 32
      ? build.part(elements[word >> 1], word & 1, 32)
      : build.join(elements.slice((word * 32) / bits, ((word + 1) * 32) / bits)),
  );
  return build.vector(words);
}

function readsOwnParameter(site: Site): boolean {
  const operand = site.operand(1);
  const symbol =
    operand.kind === 'address' && operand.base?.kind === 'symbol' && operand.base.symbol;
  return (
    symbol !== false && symbol.kind === 'variable' && parameterOffset(site, symbol) !== undefined
  );
}

function loaded(site: Site, { space, value }: Address, type: ValueType): Value {
  const { build } = site;
  // A parameter never changes and is always there, so it may be read anywhere.
  if (readsOwnParameter(site)) return build.apply(pure(load(space, type).text, [U64], type), value);
  const isReadOnly = space === 'constant' || site.has('nc');
  if (!isStrong(site)) return build.append({ ...load(space, type), isReadOnly }, value);
  const text = `load_strong<${orderAndScope(site)}>(${space}_at<${type.name}>($0))`;
  return build.append(effect(text, [addressType(space)], type), value);
}

function loadValues(site: Site): void {
  const { vectorSize } = site.form;
  const bits = site.bitsOf(site.type);
  const access = slotAt(site, 1);
  const values = access
    ? Array.from({ length: vectorSize }, (_, index) =>
        readSlot(site, { ...access, offset: access.offset + (index * bits) / 8 }, bits),
      )
    : elementsOf(site, loaded(site, addressAt(site, 1), accessType(bits, vectorSize)), bits);
  site.writeAll(site.operand(0), values);
}

/** Memory stays as it was where an element is `_`. */
function storeAroundSinks(site: Site, members: readonly Operand[]): void {
  const { build, type } = site;
  if (isStrong(site)) throw site.refuse('it is ordered, and leaves elements out');
  const { space, value: address } = addressAt(site, 0);
  const bits = site.bitsOf(type);
  members.forEach((member, index) => {
    if (member.kind === 'sink') return;
    build.append(
      store(space, unsigned(bits)),
      build.add(address, (index * bits) / 8),
      site.read(member, type),
    );
  });
}

function storeZeros(site: Site): void {
  const { build } = site;
  const address = build.resize(addressAt(site, 0).value, 32);
  build.append(
    effect('zero_shared($0, $1)', [U32, U32], VOID, { space: 'shared' }),
    address,
    site.source(1),
  );
}

function storeValues(site: Site): void {
  const { build, form } = site;
  const members = site.members(site.operand(1));
  if (members.some(({ kind }) => kind === 'sink')) return storeAroundSinks(site, members);
  const values = site.readAll(1, form.vectorSize);
  const access = slotAt(site, 0);
  if (access) {
    const bytes = values[0].type.bits / 8;
    values.forEach((value, index) =>
      writeSlot(site, { ...access, offset: access.offset + index * bytes }, value),
    );
    return;
  }
  const { space, value: address } = addressAt(site, 0);
  if (space === 'constant') throw site.refuse('it stores through the address of a parameter');
  const data = packedElements(site, values);
  const type = accessType(values[0].type.bits, values.length);
  const strong = `store_strong<${orderAndScope(site)}>(${space}_at<${type.name}>($0), $1)`;
  build.append(
    isStrong(site) ? effect(strong, [addressType(space), type], VOID) : store(space, type),
    address,
    data,
  );
}

/** The function for a float atomic that needs a loop of compare and swap. */
function loopedSum({ type, context }: Site, space: Space, ordering: string): string | undefined {
  const { denormals } = context.job;
  const isInHardware = type === 'f32' && space === 'global';
  if (isInHardware || denormals[actingClassOf(type)] === 'preserve') {
    return type === 'f16x2' ? `atomic_add_pair<${ordering}>` : undefined;
  }
  const mode =
    (denormals.f32 === 'preserve' ? 3 : 0) + (denormals.f16AndF64 === 'preserve' ? 12 : 0);
  return `atomic_add_keeping<${mode}, ${ordering}>`;
}

function atomic(site: Site): void {
  const { build, form, type } = site;
  if (form.vectorSize > 1 || type.startsWith('bf16')) throw site.refuse();
  const first = form.opcode === 'atom' ? 1 : 0;
  const { space, value: address } = addressAt(site, first);
  const name = ['and', 'or', 'xor', 'add', 'min', 'max', 'inc', 'dec', 'exch', 'cas'].find((each) =>
    site.has(each),
  );
  const operands = (name === 'cas' ? [1, 2] : [1]).map((index) => site.source(first + index));
  const float = FLOAT_TYPES[type];
  const taken = float ?? unsigned(site.bitsOf(type));
  const ordering = orderAndScope(site);
  const byLoop = float && loopedSum(site, space, ordering);
  const pointee = byLoop ? unsigned(taken.bits).name : (float?.name ?? cppInteger(site));
  const called = byLoop ?? `atomic_${name}<${ordering}>`;
  const text = `${called}(${space}_at<${pointee}>($0), ${placeholders(operands.length, 1)})`;
  const operation = effect(text, [addressType(space), ...operands.map(() => taken)], taken);
  const old = build.append(operation, address, ...operands);
  if (first === 1) site.write(site.operand(0), old);
}

function fence(site: Site): void {
  const order = orderAndScope(site, site.form.opcode === 'membar' ? 'sc' : 'acq_rel');
  site.build.append(effect(`__scoped_atomic_thread_fence(${order})`, [], VOID));
}

/** A hint changes no result. */
const ignored = (): void => undefined;

export const MEMORY_LOWERINGS: Lowerings = {
  ld: loadValues,
  st: storeValues,
  storeZeros,
  atom: atomic,
  red: atomic,
  fence,
  prefetch: ignored,
  pmevent: ignored,
  proxyFence: ignored,
  // d4r launches no kernel before the one ahead of it has ended.
  griddepcontrol: ignored,
  nanosleep: ({ build }) => void build.append(effect('__builtin_amdgcn_s_sleep(1)', [], VOID)),
  createpolicy: (site) => site.write(site.operand(0), site.build.constant(64, 0)),
};
