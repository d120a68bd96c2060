/** The header that tells the C++ routines what TypeScript and WebAssembly agree on. */
import * as records from '../../machine/records.js';
import * as disturbance from '../../numerics/matrix/disturbance-constants.js';
import * as callCodes from '../call-codes.js';
import * as hostCodes from '../host-codes.js';
import * as ptxCodes from '../ptx-codes.js';
import { ROUTINE_INDEXES } from '../routines.js';
import * as tileCodes from '../tile-codes.js';

type Enum = Readonly<Record<string, string | number>>;

function declaration(name: string, value: number | Enum): string {
  if (typeof value === 'number') return `constexpr int ${name} = ${value};`;
  // A TypeScript enum also maps each number back to its name.
  const members = Object.entries(value).filter(([, number]) => typeof number === 'number');
  return `enum class ${name} { ${members.map((member) => member.join(' = ')).join(', ')} };`;
}

export function layoutsHeader(): string {
  const codes = {
    ...records,
    ...disturbance,
    ...callCodes,
    ...hostCodes,
    ...ptxCodes,
    ...tileCodes,
  };
  const count = Math.max(...Object.values(ROUTINE_INDEXES)) + 1;
  const all = { ...codes, Routine: { ...ROUTINE_INDEXES, count } };
  const lines = Object.entries(all).map(([name, value]) => declaration(name, value));
  return ['#pragma once', ...lines, ''].join('\n');
}
