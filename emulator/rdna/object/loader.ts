import { badInput, cannotRun } from '../../../support/errors.js';
import type { Device } from '../../machine/device.js';
import { Region } from '../../machine/region.js';
import type { CodeObject } from '../code-object.js';
import { writeImageDescriptors } from '../memory/image-descriptors.js';
import type { Relocation } from './elf.js';

/** gfx12 code sign-extends its 48-bit PC, so code cannot lie among the device's own regions. */
const FIRST_BASE = 2 ** 46;

const RelocationType = { absolute64: 3, relative64: 13 } as const;

/** Places the segments, exports the variables and fills the image handles. Returns the load address. */
export function loadObject(object: CodeObject, device: Device): number {
  const base = device.freeBase(FIRST_BASE);
  const regions = object.segments.map(({ address, size, writable, bytes }) => {
    // It names no file: reports are published, and shards from other folders are joined by label.
    const label = `the ${writable ? 'variables' : 'constants'} of the machine code`;
    const region = new Region(device.arena, { label, base: base + address, size, writable });
    region.bytes.fill(0).set(bytes.subarray(0, size));
    return region;
  });
  device.regions.push(...regions);

  for (const relocation of object.relocations) {
    const address = base + relocation.address;
    const region = device.find(address, 8);
    if (!region) {
      const location = { file: object.file };
      throw badInput('bad-code-object', 'a relocation lies outside the segments', { location });
    }
    const value = BigInt(base + relocatedAddress(object, relocation));
    const { buffer, byteOffset } = region.bytes;
    new DataView(buffer, byteOffset).setBigInt64(address - region.base, value, true);
  }
  for (const { name, kind, address, size } of object.symbols) {
    const region = kind === 'variable' ? device.find(base + address, size) : undefined;
    if (region) device.exportVariable(name, region, base + address - region.base, size);
  }
  writeImageDescriptors(device);
  return base;
}

function relocatedAddress({ file }: CodeObject, { type, symbol, addend }: Relocation): number {
  const location = { file };
  if (type === RelocationType.relative64) return addend;
  if (type !== RelocationType.absolute64) {
    throw cannotRun('unsupported-relocation', `relocation type ${type} is not modelled`, {
      location,
    });
  }
  if (symbol.kind === 'undefined') {
    throw badInput('undefined-symbol', `'${symbol.name}' is used but not defined`, { location });
  }
  return symbol.address + addend;
}
