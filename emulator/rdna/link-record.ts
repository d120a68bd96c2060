/** Compiled into both the SIMD module and links.ts, so that they agree on the records they share. */

/** A stretch, as it is entered with certain loads outstanding. Registers are offsets from v0. */
export enum LinkField {
  number,
  calls,
  callCount,
  instructions,
  /** A pair of scalar registers, or 0 if TypeScript must end the stretch. */
  condition,
  /** 1 if it jumps when the condition has any bit set, 0 if when it has none. */
  jumpsIfAny,
  exec,
  /** All ones in wave64, where the second word of a mask counts. */
  highLanes,
  /** Four links, or 0 for one not yet seen: by whether it jumps, then whether all lanes are active. */
  successors,
  count = 12,
}

/** Where a wave has come to. */
export enum CursorField {
  link,
  fuel,
  /** 0 if someone must hear of each jump. */
  mayJump,
  /** The heap offset of the successor that it would have gone on to, or 0. */
  openEnd,
  count,
}
