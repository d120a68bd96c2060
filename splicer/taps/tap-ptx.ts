import { insertion, type TextEdit } from '../edits.js';
import type { PtxKernel } from '../kernel.js';
import { warpPosition } from '../warp-position.js';
import type { Offset } from './fragment-layout.js';
import type { Fragment, Stage, StageSource } from './stages.js';
import {
  instanceBytes,
  SLOT_FIELDS,
  slotOffset,
  TABLE_FIELDS,
  TAP_TABLE_VARIABLE,
} from './tap-table.js';
import { clearVisitCount } from './visit-counts.js';

/** The offsets in a module's text where the taps' declaration and their prologue go. */
export interface SetUpSites {
  readonly declaration: number;
  readonly prologue: number;
}

export function setUpSitesOf({ module, entry }: PtxKernel): SetUpSites {
  if (!entry.body) throw new Error(`${entry.name} has no body`);
  return { declaration: module.headerEnd, prologue: entry.body.start + 1 };
}

/**
 * Edits that make the PTX store each stage to the tap buffer. The result is ordinary PTX that a card
 * runs too. No edit adds a line break, so every line keeps its number.
 *
 * @param counted The stages that native code taps with a running count.
 */
export function tapEdits(
  sites: SetUpSites,
  sources: readonly StageSource[],
  counted: readonly Stage[] = [],
): TextEdit[] {
  if (sources.length === 0 && counted.length === 0) return [];
  const at = (offset: number, statements: readonly string[]): TextEdit =>
    insertion(offset, ` ${statements.join(' ')} `);

  const stages = sources.flatMap((source, index) => {
    const opening = startInstance(source, index);
    const isPhase = source.stage.phase !== undefined;
    const stores = source.fragments.map((fragment) => {
      const { start, end } = fragment.statement;
      // A stage of registers starts where it is stored: its statement may be a label or a brace.
      const statements = [...(isPhase ? [] : opening), ...storeFragment(source, index, fragment)];
      return at(fragment.when === 'before' ? start : end, statements);
    });
    return isPhase ? [at(source.start.start, opening), ...stores] : stores;
  });
  return [
    at(sites.declaration, [`.visible .global .align 8 .u64 ${TAP_TABLE_VARIABLE};`]),
    at(sites.prologue, prologue(sources.length, counted)),
    ...stages,
  ];
}

function prologue(stageCount: number, counted: readonly Stage[]): string[] {
  const blockOffset = ['x', 'y', 'z'].flatMap((axis, index) => [
    `ld.global.u64 %splice_tap_wide0, [%splice_tap_table+${TABLE_FIELDS.blockStrides + 8 * index}];`,
    `mov.u32 %splice_tap_word0, %ctaid.${axis};`,
    'cvt.u64.u32 %splice_tap_wide1, %splice_tap_word0;',
    'mad.lo.u64 %splice_tap_values, %splice_tap_wide0, %splice_tap_wide1, %splice_tap_values;',
  ]);
  const position = {
    thread: '%splice_tap_thread',
    warp: '%splice_tap_warp',
    warps: '%splice_tap_warps',
  };
  return [
    '.reg .b64 %splice_tap_table, %splice_tap_values, %splice_tap_wide<2>;',
    '.reg .b32 %splice_tap_warp, %splice_tap_warps, %splice_tap_group, %splice_tap_thread, %splice_tap_word<2>;',
    `ld.global.u64 %splice_tap_table, [${TAP_TABLE_VARIABLE}];`,
    `ld.global.u64 %splice_tap_values, [%splice_tap_table+${TABLE_FIELDS.values}];`,
    ...blockOffset,
    ...warpPosition(position, '%splice_tap_word0'),
    ...counted.flatMap((stage) => clearVisitCount(stage, position.thread)),
    'bfe.u32 %splice_tap_group, %splice_tap_thread, 2, 3;',
    'and.b32 %splice_tap_thread, %splice_tap_thread, 3;',
    ...Array.from({ length: stageCount }, (_, index) => [
      `.reg .b64 %splice_tap_address${index};`,
      `.reg .b32 %splice_tap_instance${index};`,
      `.reg .pred %splice_tap_fits${index};`,
      `mov.u32 %splice_tap_instance${index}, %splice_tap_warp;`,
      `setp.ne.u32 %splice_tap_fits${index}, 0, 0;`,
    ]).flat(),
  ];
}

function byteOffset({ stage }: StageSource, [rows, columns]: Offset): number {
  return (rows * stage.columns + columns) * stage.elementBytes;
}

/** Instances are numbered `visit * warps + warp`. One that has no room says how many it needs. */
function startInstance(source: StageSource, index: number): string[] {
  const { stage, layout } = source;
  const field = (offset: number): string =>
    `[%splice_tap_table+${slotOffset(stage.slot) + offset}]`;
  const instance = `%splice_tap_instance${index}`;
  return [
    `ld.global.u32 %splice_tap_word0, ${field(SLOT_FIELDS.instances)};`,
    `setp.lt.u32 %splice_tap_fits${index}, ${instance}, %splice_tap_word0;`,
    `add.u32 %splice_tap_word0, ${instance}, 1;`,
    `@!%splice_tap_fits${index} atom.global.max.u32 %splice_tap_word1, ${field(SLOT_FIELDS.instancesNeeded)}, %splice_tap_word0;`,
    `ld.global.u32 %splice_tap_word0, ${field(SLOT_FIELDS.offset)};`,
    `mad.lo.u32 %splice_tap_word0, ${instance}, ${instanceBytes(stage)}, %splice_tap_word0;`,
    `mad.lo.u32 %splice_tap_word0, %splice_tap_group, ${byteOffset(source, layout.groupStep)}, %splice_tap_word0;`,
    `mad.lo.u32 %splice_tap_word0, %splice_tap_thread, ${byteOffset(source, layout.threadStep)}, %splice_tap_word0;`,
    'cvt.u64.u32 %splice_tap_wide0, %splice_tap_word0;',
    `add.u64 %splice_tap_address${index}, %splice_tap_values, %splice_tap_wide0;`,
    `add.u32 ${instance}, ${instance}, %splice_tap_warps;`,
  ];
}

function storeFragment(source: StageSource, index: number, fragment: Fragment): string[] {
  const { elementBytes, elementsPerRegister, elementStep, registers } = source.layout;
  const step = byteOffset(source, elementStep);
  const store = (bytes: number, offset: number, value: string): string =>
    `@%splice_tap_fits${index} st.global.b${8 * bytes} [%splice_tap_address${index}+${offset}], ${value};`;

  return registers.flatMap((place, register) => {
    const offset = byteOffset(source, fragment.origin) + byteOffset(source, place);
    const value = fragment.operands[register];
    if (elementsPerRegister === 1 || step === elementBytes) {
      return [store(elementBytes * elementsPerRegister, offset, value)];
    }
    const elements = Array.from({ length: elementsPerRegister }, (_, element) => [
      store(elementBytes, offset + element * step, '%splice_tap_word0'),
      `shr.u32 %splice_tap_word0, %splice_tap_word0, ${8 * elementBytes};`,
    ]);
    return [`mov.b32 %splice_tap_word0, ${value};`, ...elements.flat()];
  });
}
