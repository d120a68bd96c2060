/** What the tapped side notes, so that the release side's counts can be split by phase. */
import type { PhaseAt } from '../../emulator/rdna/costs/phase-marks.js';
import type { Region } from '../../emulator/machine/region.js';
import type { Stage } from '../../splicer/taps/stages.js';
import type { TapLayout } from '../../splicer/taps/tap-table.js';

function holdsAccumulators({ name, phase }: Stage): boolean {
  return name === String(phase);
}

/** Undefined unless every phase is tapped: one that is not would pass for a part of the next. */
export function phaseFinder(layout: TapLayout, values: Region): PhaseAt | undefined {
  const { known, places, blockBytes } = layout;
  const tapped = places.filter(({ stage }) => holdsAccumulators(stage)).length;
  if (tapped === 0 || tapped < known.filter(holdsAccumulators).length) return undefined;
  const offsets = places.map(({ offset }) => offset);
  const phases = places.map(({ stage }) => (holdsAccumulators(stage) ? stage.phase : undefined));
  // A wave's next tap is mostly in the same stage, or near it.
  let place = 0;
  return (address) => {
    if (!values.holds(address, 1)) return undefined;
    // As an integer, since the remainder of a double takes many times as long.
    const inBlock = ((address - values.base) | 0) % blockBytes;
    while (offsets[place] > inBlock) place--;
    while (place + 1 < offsets.length && offsets[place + 1] <= inBlock) place++;
    return phases[place];
  };
}
