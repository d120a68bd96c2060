/** The record through which the routines of host/ get their work. */

export enum HostWork {
  /** Runs a list's calls from `first` up to `end`, and leaves in `first` how far it came. */
  calls,
  /** Adds a product's tiles to its sums. */
  steps,
}

export enum HostField {
  work,
  /** The heap offset of this record, by which the routines find the heap. */
  ownPlace,
  histories,
  /** 1 while products on WMMAs are disturbed, by the `Odds` that follow. */
  disturbs,
  seed,
  specialBelow,
  rescaledBelow,
  /** For `calls`. */
  calls,
  first,
  end,
  base,
  lanes,
  /** For `steps`, with the exponents that a subnormal factor of each tile counts as. */
  product,
  lines,
  across,
  down,
  sums,
  leastAcross,
  leastDown,
  count,
}
