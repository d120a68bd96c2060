export type HostFormat = 'ELF' | 'PE';

const ELF_CLASS_64 = 2;
const ELF64_HEADER_BYTES = 64;
const PE_POINTER_OFFSET = 0x3c;
const PE_HEADER_BYTES = 24;
const PE_SECTION_BYTES = 40;

export function hostFormatOf(bytes: Buffer): HostFormat | undefined {
  if (bytes.toString('latin1', 0, 4) === '\x7fELF') return 'ELF';
  return bytes.toString('latin1', 0, 2) === 'MZ' ? 'PE' : undefined;
}

/**
 * How long a library says it is. One that was cut between two fatbins would otherwise pass for a
 * whole one with fewer modules.
 */
export function statedLength(bytes: Buffer, format: HostFormat): number {
  return format === 'ELF' ? endOfSectionTable(bytes) : endOfLastSection(bytes);
}

function endOfSectionTable(elf: Buffer): number {
  if (elf.length < ELF64_HEADER_BYTES || elf[4] !== ELF_CLASS_64) return ELF64_HEADER_BYTES;
  const tableOffset = Number(elf.readBigUInt64LE(0x28));
  const headerSize = elf.readUInt16LE(0x3a);
  const sections = elf.readUInt16LE(0x3c);
  return tableOffset + headerSize * sections;
}

function endOfLastSection(pe: Buffer): number {
  if (pe.length < PE_POINTER_OFFSET + 4) return PE_POINTER_OFFSET + 4;
  const header = pe.readUInt32LE(PE_POINTER_OFFSET);
  if (pe.length < header + PE_HEADER_BYTES) return header + PE_HEADER_BYTES;

  const sections = pe.readUInt16LE(header + 6);
  const table = header + PE_HEADER_BYTES + pe.readUInt16LE(header + 20);
  const tableEnd = table + sections * PE_SECTION_BYTES;
  if (pe.length < tableEnd) return tableEnd;
  let end = tableEnd;
  for (let section = table; section < tableEnd; section += PE_SECTION_BYTES) {
    const rawSize = pe.readUInt32LE(section + 16);
    const rawOffset = pe.readUInt32LE(section + 20);
    end = Math.max(end, rawOffset + rawSize);
  }
  return end;
}
