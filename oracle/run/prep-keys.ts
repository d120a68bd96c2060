import type { Launch } from '../../emulator/machine/launch.js';
import type { PrepWords } from '../../splicer/override/launch-words.js';
import { badInput } from '../../support/errors.js';

const KEY_BYTES = 8;

/** d4r's rule for when a prep kernel runs, stale images and all. */
export class PrepKeys {
  private prepared: bigint[] = [];

  constructor(private readonly words: PrepWords) {}

  needsPrep(launch: Launch): boolean {
    const key = this.keyOf(launch);
    return key === 0n || !this.prepared.includes(key);
  }

  noteLaunch(launch: Launch): void {
    const { keySlots } = this.words;
    if (!this.needsPrep(launch)) return;
    const key = this.keyOf(launch);
    if (keySlots === 0) this.prepared = [key];
    else if (key !== 0n && this.prepared.length < keySlots) this.prepared.push(key);
  }

  private keyOf({ kernel, args, pointers, allocations }: Launch): bigint {
    const { keyOffset } = this.words;
    if (keyOffset === undefined) return 0n;
    if (keyOffset + KEY_BYTES > args.length) {
      const message = `the prep key of ${kernel} lies at offset ${keyOffset}, outside its ${args.length} bytes of parameters`;
      throw badInput('bad-override', message);
    }
    const block = Buffer.from(args);
    for (const { argumentOffset, allocation, offset } of pointers) {
      block.writeBigUInt64LE(BigInt(allocations[allocation].base + offset), argumentOffset);
    }
    return block.readBigUInt64LE(keyOffset);
  }
}
