/** The parameters of calls. They never reach memory: each word of one is a variable. */
import type { Operand, PtxFunction, Variable } from '../../../ptx/syntax/ast.js';
import { callParts } from '../../../ptx/syntax/operands.js';
import type { Value } from '../ir/graph.js';
import { effect, placeholders } from '../ir/operations.js';
import { allOnes, namedType, U32, VOID } from '../ir/types.js';
import { cellOfRegister, type Site } from './site.js';
import { parameterOffset } from './symbols.js';
import type { Cell } from './variables.js';

export interface SlotAccess {
  readonly slot: Variable;
  readonly offset: number;
}

function slotNamed(site: Site, operand: Operand | undefined): Variable | undefined {
  if (operand?.kind !== 'symbol' || operand.symbol.kind !== 'variable') return undefined;
  const isSlot =
    operand.symbol.space === 'param' && parameterOffset(site, operand.symbol) === undefined;
  return isSlot ? operand.symbol : undefined;
}

/** Set if the address names a parameter of a call or of a function. */
export function slotAt(site: Site, index: number): SlotAccess | undefined {
  const operand = site.operand(index);
  if (operand.kind !== 'address') return undefined;
  const slot = slotNamed(site, operand.base);
  return slot && { slot, offset: Number(operand.offset) };
}

function wordOf(site: Site, { slot, offset }: SlotAccess): Cell {
  if (offset < 0 || offset >= slot.size) throw site.refuse(`it reaches outside ${slot.name}`);
  return site.context.variables.cell(slot, offset >> 2, U32, slot.name);
}

function shifted({ slot, offset }: SlotAccess, bytes: number): SlotAccess {
  return { slot, offset: offset + bytes };
}

export function readSlot(site: Site, access: SlotAccess, bits: number): Value {
  const { build, variables } = site.context;
  if (bits > 32)
    return build.join([0, 4].map((bytes) => readSlot(site, shifted(access, bytes), 32)));
  return build.part(variables.read(wordOf(site, access)), (8 * (access.offset % 4)) / bits, bits);
}

export function writeSlot(site: Site, access: SlotAccess, value: Value): void {
  const { build, variables } = site.context;
  const { bits } = value.type;
  if (bits > 32) {
    for (const word of [0, 1])
      writeSlot(site, shifted(access, 4 * word), build.part(value, word, 32));
    return;
  }
  const cell = wordOf(site, access);
  const shift = 8 * (access.offset % 4);
  const others = build.integer('and', variables.read(cell), ~(allOnes(bits) << BigInt(shift)));
  variables.write(
    cell,
    build.integer('or', others, build.integer('shl', build.resize(value, 32), shift)),
  );
}

function wordsOf(slot: Variable): SlotAccess[] {
  return Array.from({ length: Math.ceil(slot.size / 4) }, (_, word) => ({
    slot,
    offset: 4 * word,
  }));
}

function valuesPassed(site: Site, operand: Operand, type: string): Value[] {
  const slot = slotNamed(site, operand);
  return slot ? wordsOf(slot).map((word) => readSlot(site, word, 32)) : [site.read(operand, type)];
}

function fill(site: Site, slot: Variable, values: readonly Value[]): void {
  values.forEach((value, word) => writeSlot(site, { slot, offset: 4 * word }, value));
}

function checkCount(site: Site, given: readonly Operand[], declared: readonly Variable[]): void {
  if (given.length !== declared.length) throw site.refuse('it does not fit the function');
}

export function enterCall(site: Site, { parameters }: PtxFunction): void {
  const { arguments: given } = callParts(site.instruction);
  checkCount(site, given, parameters);
  parameters.forEach((parameter, index) => {
    const values = valuesPassed(site, given[index], parameter.type);
    if (!parameter.register) return fill(site, parameter, values);
    const cell = cellOfRegister(site.context, parameter.register);
    const joined = site.build.resize(site.build.join(values), cell.type.bits);
    site.context.variables.write(cell, joined);
  });
}

function deliver(site: Site, operand: Operand, values: readonly Value[], type: string): void {
  const slot = slotNamed(site, operand);
  if (slot) fill(site, slot, values);
  else site.write(operand, site.build.join(values), type);
}

export function returnFromCall(site: Site, { returns }: PtxFunction): void {
  const { context } = site;
  const { results } = callParts(site.instruction);
  if (results.length > 0) checkCount(site, results, returns);
  results.forEach((operand, index) => {
    const returned = returns[index];
    const values = returned.register
      ? [context.variables.read(cellOfRegister(context, returned.register))]
      : wordsOf(returned).map((word) => readSlot(site, word, 32));
    deliver(site, operand, values, returned.type);
  });
}

/** A function without a body: `printf`, or the native function of a cut. */
export function callExternal(site: Site): void {
  const { build, frame } = site.context;
  const { callee, arguments: given, results } = callParts(site.instruction);
  const name = callee?.kind === 'symbol' ? callee.symbol.name : '';
  // A code object that d4r loads has no buffer to print to.
  if (name === 'vprintf') {
    return results.forEach((result) => deliver(site, result, [build.constant(32, 0)], 'b32'));
  }
  const native = frame.externalFunction(name);
  if (!native) throw site.refuse(`the module does not define ${name}`);

  const words = given.flatMap((operand) => valuesPassed(site, operand, 'b32'));
  const slot = slotNamed(site, results.at(0));
  const count = slot ? wordsOf(slot).length : 0;
  const gives = slot ? namedType(`Array<uint32_t, ${count}>`, 32 * count, U32) : VOID;
  const text = `call_cut<${count}>(${[native, placeholders(words.length)].filter(Boolean).join(', ')})`;
  const returned = build.append(
    effect(
      text,
      words.map(() => U32),
      gives,
    ),
    ...words,
  );
  if (slot) fill(site, slot, build.elements(returned));
}
