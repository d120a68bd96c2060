import path from 'node:path';
import type { Allocation } from '../../emulator/machine/launch.js';
import { allocationFile, LAUNCH_LIMITS } from './format.js';
import type { Manifest, ManifestLine } from './manifest-line.js';
import type { ReadContents } from './sized-file.js';

interface Declared {
  readonly line: ManifestLine;
  readonly number: number;
  readonly base: number;
  readonly size: number;
}

/** The `alloc` and `name` lines with their files. No file is read before all lines are sound. */
export function readAllocations(manifest: Manifest, read: ReadContents): Allocation[] {
  const declared = manifest.all('alloc').map(parseAllocation);
  declared.sort((a, b) => a.number - b.number);
  checkNumbers(declared);
  checkOverlaps(declared);
  checkTotal(declared);

  const names = new Map<number, string>();
  for (const line of manifest.all('name')) {
    names.set(allocationNumber(line, declared.length), line.phrase('the name'));
  }
  return declared.map(({ line, number, base, size }) => {
    const file = path.join(path.dirname(manifest.file), allocationFile(number));
    const name = names.get(number);
    return { ...(name && { name }), base, bytes: read(file, size, line.location) };
  });
}

/** Takes a field that refers to one of `count` allocations. */
export function allocationNumber(line: ManifestLine, count: number): number {
  const number = line.integer('the allocation number', 0, LAUNCH_LIMITS.allocations - 1);
  if (number >= count) throw line.error(`no alloc line declares allocation ${number}`);
  return number;
}

function parseAllocation(line: ManifestLine): Declared {
  const number = line.integer('the allocation number', 0, LAUNCH_LIMITS.allocations - 1);
  const base = line.integer('the base address', 1, LAUNCH_LIMITS.addressEnd - 1);
  const size = line.integer('the size', 0, LAUNCH_LIMITS.allocatedBytes);
  line.end();
  if (base + size > LAUNCH_LIMITS.addressEnd) {
    throw line.error(`allocation ${number} ends above the highest address, 2^47`);
  }
  return { line, number, base, size };
}

function checkNumbers(byNumber: readonly Declared[]): void {
  byNumber.forEach(({ line, number }, index) => {
    if (number < index) {
      throw line.error(`allocation ${number} is declared twice`, byNumber[index - 1].line);
    }
    if (number > index) {
      throw line.error(`allocations are numbered from 0 without gaps, and ${index} is missing`);
    }
  });
}

function checkOverlaps(declared: readonly Declared[]): void {
  const byBase = declared.toSorted((a, b) => a.base - b.base);
  byBase.slice(1).forEach((upper, index) => {
    const lower = byBase[index];
    if (upper.base >= lower.base + lower.size) return;
    throw upper.line.error(
      `allocation ${upper.number} overlaps allocation ${lower.number}`,
      lower.line,
    );
  });
}

function checkTotal(declared: readonly Declared[]): void {
  const limit = LAUNCH_LIMITS.allocatedBytes;
  let total = 0;
  for (const { line, size } of declared) {
    total += size;
    if (total > limit) {
      throw line.error(`the allocations so far hold ${total} bytes; the limit is ${limit}`);
    }
  }
}
