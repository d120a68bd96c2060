import { allows } from '../../../ptx/instruction/notation.js';
import type { FormName } from '../../../ptx/instruction/table.js';
import type { Decoder } from '../decode/decoder.js';
import type { Shortcut } from '../decode/shortcut.js';
import type { Execution, Operation } from '../decode/execution.js';
import type { FastForm } from '../decode/fast-form.js';
import { APPROXIMATE_EXECUTIONS } from './approximate.js';
import { ASYNC_COPY_EXECUTIONS } from './async-copy.js';
import { ATOMIC_EXECUTIONS } from './atomic.js';
import { BARRIER_EXECUTIONS } from './barrier.js';
import { BIT_EXECUTIONS } from './bits.js';
import { BYTE_MATRIX_MOVE_EXECUTIONS } from './byte-matrix-moves.js';
import { CALL_EXECUTIONS } from './call.js';
import { COMPARE_EXECUTIONS } from './compare.js';
import { CONTROL_EXECUTIONS } from './control.js';
import { MICRO_CONVERT_EXECUTIONS } from './convert-micro.js';
import { PACKED_CONVERT_EXECUTIONS } from './convert-packed.js';
import { CONVERT_EXECUTIONS } from './convert.js';
import { EXCHANGE_EXECUTIONS } from './exchange.js';
import { WIDE_FLOAT_EXECUTIONS } from './float-wide.js';
import { FLOAT_EXECUTIONS } from './float.js';
import { INTEGER_EXECUTIONS } from './integer.js';
import { MATRIX_MOVE_EXECUTIONS } from './matrix-moves.js';
import { MBARRIER_EXECUTIONS } from './mbarrier.js';
import { MEMORY_EXECUTIONS } from './memory.js';
import { MICRO_MMA_EXECUTIONS } from './mma-micro.js';
import { MMA_EXECUTIONS } from './mma.js';
import { MOVE_EXECUTIONS } from './move.js';
import { PACKED_INTEGER_EXECUTIONS } from './packed-integers.js';
import { STACK_EXECUTIONS } from './stack.js';
import { SURFACE_EXECUTIONS } from './surface.js';
import { TEXTURE_EXECUTIONS } from './texture.js';
import { VIDEO_EXECUTIONS } from './video.js';
import { WMMA_MEMORY_EXECUTIONS } from './wmma-memory.js';
import { WMMA_EXECUTIONS } from './wmma.js';

/** Its type makes the compiler name any entry of ptx/instruction/table.ts that has none here. */
export const EXECUTIONS: Readonly<Record<FormName, Execution>> = {
  ...APPROXIMATE_EXECUTIONS,
  ...ASYNC_COPY_EXECUTIONS,
  ...ATOMIC_EXECUTIONS,
  ...BARRIER_EXECUTIONS,
  ...BIT_EXECUTIONS,
  ...BYTE_MATRIX_MOVE_EXECUTIONS,
  ...CALL_EXECUTIONS,
  ...COMPARE_EXECUTIONS,
  ...CONTROL_EXECUTIONS,
  ...PACKED_CONVERT_EXECUTIONS,
  ...CONVERT_EXECUTIONS,
  ...EXCHANGE_EXECUTIONS,
  ...FLOAT_EXECUTIONS,
  ...INTEGER_EXECUTIONS,
  ...MATRIX_MOVE_EXECUTIONS,
  ...MBARRIER_EXECUTIONS,
  ...MEMORY_EXECUTIONS,
  ...MICRO_CONVERT_EXECUTIONS,
  ...MICRO_MMA_EXECUTIONS,
  ...MMA_EXECUTIONS,
  ...MOVE_EXECUTIONS,
  ...PACKED_INTEGER_EXECUTIONS,
  ...STACK_EXECUTIONS,
  ...SURFACE_EXECUTIONS,
  ...TEXTURE_EXECUTIONS,
  ...VIDEO_EXECUTIONS,
  ...WIDE_FLOAT_EXECUTIONS,
  ...WMMA_MEMORY_EXECUTIONS,
  ...WMMA_EXECUTIONS,
};

const OUT_OF_SCOPE = /^(wgmma|tcgen05|tensormap|mapa|getctarank|multimem)\b|\.bulk\b|cluster/;

export interface Decoded {
  operation: Operation;
  shortcut: Shortcut | undefined;
  /** Where it branches to, if it is a `bra`; else -1. */
  target: number;
}

function executionOf(op: Decoder): Execution {
  const { name, mnemonic } = op.form;
  if (name) return EXECUTIONS[name];
  const hint = OUT_OF_SCOPE.test(mnemonic)
    ? 'The emulator has no wgmma, tcgen05, TMA or clusters. Use the module for sm_89 or earlier.'
    : 'docs/instructions.md lists the forms that are.';
  throw op.notModelled(mnemonic, hint);
}

function fastFormOf(op: Decoder): FastForm | undefined {
  const lines = Object.entries(executionOf(op).fastForms);
  return lines.find(([syntax]) => allows(syntax, op.form.mnemonic))?.[1];
}

export function decodeInstruction(op: Decoder): Decoded {
  const operation = op.finish(executionOf(op).definition(op));
  // Computed operands come from JavaScript, which a list of calls does not return to.
  const isPlain = op.code.entry.options.plain || op.hasComputedOperands;
  const shortcut = isPlain ? undefined : (op.shortcut ?? op.perForm(fastFormOf)?.(op));
  return { operation, shortcut, target: op.target };
}
