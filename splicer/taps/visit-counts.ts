/**
 * The tapped PTX's part in counting the visits of stages inside cuts: it clears each thread's counts,
 * and notes in them where every call starts. `splice/tap-visits.h` does the rest, and says why.
 */
import { visitCounterName } from '../cut/write-call.js';
import type { Stage } from './stages.js';
import { instanceBytes, SLOT_FIELDS, slotOffset, VISIT_COUNT } from './tap-table.js';

function addressOf({ slot }: Stage): string {
  return `%splice_tap_count${slot}`;
}

/** Part of the taps' prologue. @param thread The register with the thread's number in its block. */
export function clearVisitCount(stage: Stage, thread: string): string[] {
  const field = (offset: number): string =>
    `[%splice_tap_table+${slotOffset(stage.slot) + offset}]`;
  const address = addressOf(stage);
  return [
    `.reg .b64 ${address};`,
    `ld.global.u32 %splice_tap_word0, ${field(SLOT_FIELDS.offset)};`,
    `ld.global.u32 %splice_tap_word1, ${field(SLOT_FIELDS.instances)};`,
    `mad.lo.u32 %splice_tap_word0, %splice_tap_word1, ${instanceBytes(stage)}, %splice_tap_word0;`,
    `mad.lo.u32 %splice_tap_word0, ${thread}, ${VISIT_COUNT.bytes}, %splice_tap_word0;`,
    'cvt.u64.u32 %splice_tap_wide0, %splice_tap_word0;',
    `add.u64 ${address}, %splice_tap_values, %splice_tap_wide0;`,
    `st.global.u32 [${address}+${VISIT_COUNT.visits}], 0;`,
  ];
}

/** Runs ahead of every call, since any callee may tap any stage. */
export function announceCall(callee: string, counted: readonly Stage[]): string[] {
  return counted.flatMap((stage) => {
    const call = stage.countedIn?.includes(callee) ? visitCounterName(callee) : VISIT_COUNT.noCall;
    return [
      `st.global.u32 [${addressOf(stage)}+${VISIT_COUNT.newCall}], ${call};`,
      `st.global.u32 [${addressOf(stage)}+${VISIT_COUNT.shift}], 0;`,
    ];
  });
}
