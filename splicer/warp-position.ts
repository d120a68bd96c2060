export interface WarpRegisters {
  /** Gets the thread's number in its block, with x fastest. */
  readonly thread: string;
  readonly warp: string;
  /** Gets the number of warps in the block. */
  readonly warps: string;
}

/** PTX that finds which warp of how many this is. `%warpid` would not do: it may change. */
export function warpPosition({ thread, warp, warps }: WarpRegisters, scratch: string): string[] {
  const alongAxes = ['z', 'y', 'x'].flatMap((axis) => [
    `mov.u32 ${scratch}, %ntid.${axis};`,
    `mov.u32 ${warp}, %tid.${axis};`,
    `mad.lo.u32 ${thread}, ${thread}, ${scratch}, ${warp};`,
    `mul.lo.u32 ${warps}, ${warps}, ${scratch};`,
  ]);
  return [
    `mov.u32 ${thread}, 0;`,
    `mov.u32 ${warps}, 1;`,
    ...alongAxes,
    `shr.u32 ${warp}, ${thread}, 5;`,
    `add.u32 ${warps}, ${warps}, 31;`,
    `shr.u32 ${warps}, ${warps}, 5;`,
  ];
}
