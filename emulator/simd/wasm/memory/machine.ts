/** What the SIMD module asks of the machine, for the wave that is running. */

export declare function reportUnwritten(site: i32, lane: i32, byte: i32): void;

/** `earlier` and `later` are entries. */
export declare function reportRace(earlier: usize, later: usize, region: usize, byte: i32): void;

/** `earlier` stored to global memory, and is ordered before `later`, which may still not see it. */
export declare function reportUnseenStore(
  earlier: usize,
  later: usize,
  region: usize,
  byte: i32,
): void;

/** Makes room for more entries, which moves them. */
export declare function growHistories(): void;
