/** Runs a stand-in by itself, so that a test can hold its results against a model. */
import { readPtxFile } from '../../ptx/syntax/read.js';
import type { Allocation, Launch } from '../../emulator/machine/launch.js';
import { f16 } from '../../emulator/numerics/formats.js';
import type { Profile } from '../../emulator/numerics/profile.js';
import { runLaunches } from './run-sequence.js';

/** A launch's parameters, one after the other. They must have no padding between them. */
export class ParameterReader {
  private offset = 0;

  constructor(
    private readonly launch: Launch,
    private readonly finalBytes: (allocation: Allocation) => Uint8Array,
  ) {}

  /** What the next pointer leads to when the whole sequence has run, up to the end of its buffer. */
  array(type: 'f16' | 'f32' = 'f32'): number[] {
    const pointer = this.launch.pointers.find((each) => each.argumentOffset === this.offset)!;
    this.offset += 8;
    const bytes = this.finalBytes(this.launch.allocations[pointer.allocation]);
    const { buffer } = Uint8Array.from(bytes.subarray(pointer.offset));
    if (type === 'f32') return [...new Float32Array(buffer)];
    return Array.from(new Uint16Array(buffer), (bits) => f16.decode(bits));
  }

  u32() {
    return this.nextWord().readUInt32LE();
  }

  f32() {
    return this.nextWord().readFloatLE();
  }

  private nextWord() {
    this.offset += 4;
    return Buffer.from(this.launch.args.subarray(this.offset - 4, this.offset));
  }
}

/** Returns a function from one of the launches to its parameters. */
export async function runStandIn(file: string, launches: Launch[], profile: Profile) {
  const finalBytes = await runLaunches(readPtxFile(file), launches, profile);
  return (launch: Launch) => new ParameterReader(launch, finalBytes);
}

/** NaN if any value is, which no tolerance admits. */
export function largestError(actual: number[], expected: number[]) {
  if (actual.length !== expected.length) return NaN;
  return actual.reduce((most, value, at) => Math.max(most, Math.abs(value - expected[at])), 0);
}
