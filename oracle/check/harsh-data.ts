/** A launch function that ignores `data` runs the same inputs twice, and calls them two data sets. */
import { READ } from '../../emulator/machine/region.js';
import { haveSameBytes } from '../compare/tally.js';
import type { SideResult } from '../run/request.js';
import { hasFlag } from '../run/touched-pages.js';
import { gap, type Gap } from './gaps.js';
import type { Input } from './inputs.js';

/** Holds each harsh launch of a kernel against the gentle one, on the bytes that the original read. */
export class HarshData {
  private wasRead = false;
  private differs = false;

  /** @param earlier The launches that ran before this one. */
  add(input: Input, reference: SideResult, earlier: readonly Input[]): void {
    const twins = ({ data, seed, launchNumber }: Input): boolean =>
      [data, input.data].sort().join() === 'gentle,harsh' &&
      seed === input.seed &&
      launchNumber === input.launchNumber;
    const other = earlier.find(twins)?.launch;
    if (!other || this.differs) return;
    const { args, allocations } = input.launch;
    this.differs = !haveSameBytes(args, other.args);
    for (const [number, { bytes }] of allocations.entries()) {
      const memory = reference.memory[number];
      const otherBytes = other.allocations.at(number)?.bytes;
      const differsAt = (at: number): boolean => bytes[at] !== otherBytes?.[at];
      this.wasRead ||= hasFlag(memory, READ);
      this.differs ||= memory.pages.some(({ start, flags }) =>
        flags.some((flag, at) => flag & READ && differsAt(start + at)),
      );
    }
  }

  gaps(): Gap[] {
    if (this.differs || !this.wasRead) return [];
    const message = 'the harsh data is the same as the gentle data, in all that the kernel reads';
    return [gap('harsh-equals-gentle', message, "Make it differ, set dataSets: ['gentle']")];
  }
}
