/** The types of the bytes that a run read and wrote, from what the original does with them. */
import type { Allocation } from '../../emulator/machine/launch.js';
import { floatTypeOf, type FloatType } from '../../ptx/analysis/data-flow.js';
import type { Instruction } from '../../ptx/syntax/ast.js';
import { elementsOf } from '../../ptx/syntax/operands.js';
import { typeBits } from '../../ptx/syntax/types.js';
import { remembered } from '../../support/lazy.js';
import type { FloatArea } from '../compare/nans.js';
import { joinSpans, type Span } from './spans.js';
import type { Accesses, Traffic } from './traffic.js';
import type { TypedSpans } from './values.js';

/** How to read an integer that is loaded with no narrower type. */
const WORD_BYTES = 4;

/** What becomes of the data that a load reads. */
interface Use {
  readonly float: FloatType | undefined;
  /** Whether it becomes an address, or decides how often a loop goes round. */
  readonly steers: boolean;
}

/** Bytes of one allocation that one load read, and that are used alike. */
export interface Reading extends TypedSpans {
  readonly load: Instruction;
  readonly allocation: number;
  readonly steers: boolean;
}

export function readingsOf(
  { reads }: Accesses,
  allocations: readonly Pick<Allocation, 'elementType'>[],
  traffic: Traffic,
): Reading[] {
  return [...reads].flatMap(([load, all]) => {
    const uses = usesOf(load, traffic);
    const joined = joinSpans(all);
    return [...new Set(joined.map((span) => span.allocation))].flatMap((allocation) => {
      const declared = allocations.at(allocation)?.elementType;
      const whole = joined.filter((span) => span.allocation === allocation);
      return uses.map(({ float, steers }, element) => {
        const type = floatTypeOf(declared) ?? float ?? integerBytes(declared, load);
        const spans = uses.length > 1 ? spansOfElement(whole, load, element) : whole;
        return { load, allocation, steers, type, spans };
      });
    });
  });
}

/** One for each element if a vector holds a record, with an index beside its data. Else one for all. */
function usesOf(load: Instruction, traffic: Traffic): Use[] {
  const flow = traffic.flowAt(load);
  const ownType = floatTypeOf(load.form.types.at(0));
  const whole = { float: flow.usedFloatType(load) ?? ownType, steers: flow.steersAccesses(load) };
  if (!whole.steers || load.opcode !== 'ld' || load.form.vectorSize === 1) return [whole];
  return elementsOf(load.operands[0]).map((element) => {
    const registers = element.kind === 'register' ? [element.register] : [];
    const float = flow.usedFloatType(load, registers) ?? ownType;
    return { float, steers: flow.steersAccesses(load, registers) };
  });
}

function spansOfElement(vectors: readonly Span[], { form }: Instruction, element: number): Span[] {
  const size = (typeBits(form.types[0]) ?? 0) / 8;
  const spans: Span[] = [];
  for (const { allocation, start, end } of vectors) {
    for (let at = start + element * size; at < end; at += form.vectorSize * size) {
      spans.push({ allocation, start: at, end: at + size });
    }
  }
  return spans;
}

function integerBytes(declared: string | undefined, { form }: Instruction): 1 | 2 | 4 | 8 {
  const bytes = (typeBits(declared ?? form.types.at(0) ?? '') ?? 0) / 8;
  return ([1, 2, 8] as const).find((size) => size === bytes) ?? WORD_BYTES;
}

/**
 * By `memoryName`, where a run stored floats that it computed.
 *
 * @param survey Runs the launch again, for a new store, and for memory that is not of one type throughout.
 */
export function storedFloats(
  { stores }: Accesses,
  survey: () => Accesses,
  traffic: Traffic,
): Record<string, FloatArea[]> {
  const known = new Map<Instruction, FloatType[]>();
  const typesOf = (store: Instruction): FloatType[] =>
    remembered(known, store, () => traffic.flowAt(store).madeFloatTypes([store]));
  const allStores = [...stores.values()].flatMap((byStore) => [...byStore.keys()]);
  let surveyed = allStores.every((store) => traffic.wasSurveyed(store)) ? undefined : survey();
  const areaOf = (name: string, type: FloatType, all: readonly Instruction[]): FloatArea => {
    const ofType = all.filter((store) => typesOf(store).includes(type));
    if (ofType.length === all.length) return { type };
    const byStore = (surveyed ??= survey()).stores.get(name);
    const spans = joinSpans(ofType.flatMap((store) => byStore?.get(store) ?? []));
    return { type, ranges: spans.map(({ start, end }) => [start, end]) };
  };
  const areas = [...stores].map(([name, byStore]) => {
    const all = [...byStore.keys()];
    return [name, [...new Set(all.flatMap(typesOf))].map((type) => areaOf(name, type, all))];
  });
  return Object.fromEntries(areas);
}
