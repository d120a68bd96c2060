/** The translation of each form, under its name in ptx/instruction/table.ts. */
import { callExternal } from '../ssa/calls.js';
import type { Site } from '../ssa/site.js';
import { BIT_LOWERINGS } from './bits.js';
import { BYTE_MATRIX_LOWERINGS } from './byte-matrices.js';
import { COMPARE_LOWERINGS } from './compare.js';
import { CONVERT_LOWERINGS } from './convert.js';
import { MICRO_CONVERT_LOWERINGS } from './convert-micro.js';
import { COPY_LOWERINGS } from './copies.js';
import { FLOAT_LOWERINGS } from './float.js';
import { IMAGE_LOWERINGS } from './images.js';
import { INTEGER_LOWERINGS } from './integer.js';
import type { Lowerings } from './lowering.js';
import { MATRIX_LOWERINGS } from './matrix.js';
import { MEMORY_LOWERINGS } from './memory.js';
import { MOVE_LOWERINGS } from './move.js';
import { WARP_LOWERINGS } from './warp.js';
import { WMMA_LOWERINGS } from './wmma.js';

/** Branches and calls are missing, since they shape the outline instead. */
export const LOWERINGS: Lowerings = {
  ...INTEGER_LOWERINGS,
  ...BIT_LOWERINGS,
  ...FLOAT_LOWERINGS,
  ...COMPARE_LOWERINGS,
  ...CONVERT_LOWERINGS,
  ...MICRO_CONVERT_LOWERINGS,
  ...MOVE_LOWERINGS,
  ...MEMORY_LOWERINGS,
  ...COPY_LOWERINGS,
  ...WARP_LOWERINGS,
  ...MATRIX_LOWERINGS,
  ...BYTE_MATRIX_LOWERINGS,
  ...WMMA_LOWERINGS,
  ...IMAGE_LOWERINGS,
  call: callExternal,
};

export function lowerInstruction(site: Site): void {
  const { name } = site.form;
  const lower = name && LOWERINGS[name];
  if (!lower) throw site.refuse();
  lower(site);
}
