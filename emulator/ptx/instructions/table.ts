import type { Instruction } from '../../../corpus/syntax/ast.js';
import type { Decoder } from '../decode/decoder.js';
import type { Shortcut } from '../decode/shortcut.js';
import { matches, parseSyntax, type Definition, type Operation } from '../decode/syntax.js';
import { FAST_FORMS } from '../fast/table.js';
import { APPROXIMATE_DEFINITIONS } from './approximate.js';
import { ASYNC_COPY_DEFINITIONS } from './async-copy.js';
import { ATOMIC_DEFINITIONS } from './atomic.js';
import { BARRIER_DEFINITIONS } from './barrier.js';
import { BIT_DEFINITIONS } from './bits.js';
import { CALL_DEFINITIONS } from './call.js';
import { COMPARE_DEFINITIONS } from './compare.js';
import { CONTROL_DEFINITIONS } from './control.js';
import { PACKED_CONVERT_DEFINITIONS } from './convert-packed.js';
import { CONVERT_DEFINITIONS } from './convert.js';
import { EXCHANGE_DEFINITIONS } from './exchange.js';
import { FLOAT_DEFINITIONS } from './float.js';
import { INTEGER_DEFINITIONS } from './integer.js';
import { MATRIX_MOVE_DEFINITIONS } from './matrix-moves.js';
import { MBARRIER_DEFINITIONS } from './mbarrier.js';
import { MEMORY_DEFINITIONS } from './memory.js';
import { MMA_DEFINITIONS } from './mma.js';
import { MOVE_DEFINITIONS } from './move.js';
import { STACK_DEFINITIONS } from './stack.js';
import { SURFACE_DEFINITIONS } from './surface.js';
import { TEXTURE_DEFINITIONS } from './texture.js';
import { VIDEO_DEFINITIONS } from './video.js';
import { WMMA_MEMORY_DEFINITIONS } from './wmma-memory.js';
import { WMMA_DEFINITIONS } from './wmma.js';

const FAMILIES: Readonly<Record<string, readonly Definition[]>> = {
  'Integer arithmetic': INTEGER_DEFINITIONS,
  'Logic and bits': BIT_DEFINITIONS,
  'Floating point': FLOAT_DEFINITIONS,
  Approximate: APPROXIMATE_DEFINITIONS,
  'Comparison and selection': COMPARE_DEFINITIONS,
  Conversion: [...CONVERT_DEFINITIONS, ...PACKED_CONVERT_DEFINITIONS],
  'Moves and addresses': MOVE_DEFINITIONS,
  Memory: [...MEMORY_DEFINITIONS, ...ASYNC_COPY_DEFINITIONS, ...STACK_DEFINITIONS],
  Atomics: ATOMIC_DEFINITIONS,
  'Control flow': [...CONTROL_DEFINITIONS, ...CALL_DEFINITIONS],
  Barriers: [...BARRIER_DEFINITIONS, ...MBARRIER_DEFINITIONS],
  'Exchange within a warp': EXCHANGE_DEFINITIONS,
  Matrices: [
    ...MMA_DEFINITIONS,
    ...MATRIX_MOVE_DEFINITIONS,
    ...WMMA_DEFINITIONS,
    ...WMMA_MEMORY_DEFINITIONS,
  ],
  'Textures and surfaces': [...TEXTURE_DEFINITIONS, ...SURFACE_DEFINITIONS],
  Video: VIDEO_DEFINITIONS,
};

/** The lines of syntax that the emulator accepts, by family. `Definition` explains the notation. */
export const supportedPtxInstructions: readonly { family: string; forms: readonly string[] }[] =
  Object.entries(FAMILIES).map(([family, definitions]) => ({
    family,
    forms: definitions.map(({ syntax }) => syntax),
  }));

const PATTERNS = Object.values(FAMILIES)
  .flat()
  .map((definition) => ({ definition, pattern: parseSyntax(definition.syntax) }));

const byMnemonic = new Map<string, Definition | undefined>();

function definitionOf({ mnemonic, opcode, modifiers }: Instruction): Definition | undefined {
  let definition = byMnemonic.get(mnemonic);
  if (!definition) {
    definition = PATTERNS.find(
      ({ pattern }) => pattern.opcode === opcode && matches(pattern, modifiers),
    )?.definition;
    byMnemonic.set(mnemonic, definition);
  }
  return definition;
}

const OUT_OF_SCOPE = /^(wgmma|tcgen05|tensormap|mapa|getctarank|multimem)\b|\.bulk\b|cluster/;

export interface Decoded {
  readonly operation: Operation;
  readonly shortcut: Shortcut | undefined;
  readonly target: number;
}

function requiredDefinition(op: Decoder): Definition {
  const definition = definitionOf(op.instruction);
  if (definition) return definition;
  const { mnemonic } = op.instruction;
  const hint = OUT_OF_SCOPE.test(mnemonic)
    ? 'The emulator has no wgmma, TMA or clusters. Use the module for sm_89 or earlier.'
    : 'docs/instructions.md lists the forms that are.';
  throw op.notModelled(mnemonic, hint);
}

function fastShortcut(op: Decoder): Shortcut | undefined {
  return FAST_FORMS.get(op.instruction.mnemonic)?.(op);
}

export function decodeInstruction(op: Decoder): Decoded {
  const operation = op.finish(requiredDefinition(op).decode(op));
  const { target } = op;
  // Computed operands come from JavaScript, which a list of calls does not return to.
  if (op.code.entry.options.plain || op.hasComputedOperands)
    return { operation, shortcut: undefined, target };
  if (op.shortcut) return { operation, shortcut: op.shortcut, target };
  const shortcut = fastShortcut(op);
  if (shortcut) op.setPrecedent();
  return { operation, shortcut, target };
}

/** The same shortcut with less work, for most instructions. Their definitions may never run. */
export function shortcutByPrecedent(op: Decoder): Shortcut | undefined {
  return op.followPrecedent() ? fastShortcut(op) : undefined;
}
