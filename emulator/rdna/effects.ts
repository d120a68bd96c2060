/** What an instruction reads, writes and waits for. Execution, the wait checks and costs share it. */
import type { RegisterOperand } from './operands.js';
import { Sgpr } from './registers.js';

/** `wait` also covers hints that only order or delay. docs/costs.md lists each class. */
export const INSTRUCTION_CLASSES = [
  'wmma',
  'vector',
  'scalar',
  'lds',
  'global',
  'scalarLoad',
  'scratch',
  'branch',
  'barrier',
  'wait',
] as const;
export type InstructionClass = (typeof INSTRUCTION_CLASSES)[number];

/** As gfx12 has them. gfx11's `vmcnt` is `load`, and its `lgkmcnt` covers `lds` and `scalar`. */
export type WaitCounter = 'load' | 'sample' | 'store' | 'lds' | 'scalar';

/** Holds the wave until at most `remaining` accesses are outstanding on the counter. */
export interface Wait {
  readonly counter: WaitCounter;
  readonly remaining: number;
}

/**
 * What `s_wait_alu` and `s_waitcnt_depctr` can wait for: writes by the vector unit to vector
 * registers, to scalar ones and to VCC, and writes by the scalar unit.
 */
export type AluCounter = 'va_vdst' | 'va_sdst' | 'va_vcc' | 'sa_sdst';

/** A run of registers. VCC, EXEC, M0 and SCC are scalar registers, numbered by `Sgpr`. */
export interface RegisterUse extends Pick<RegisterOperand, 'type' | 'index' | 'count'> {
  /** The operand's place in the text, or in its half of a dual one, from 0. An implicit use has none. */
  readonly position?: number;
  /** Set on a write that keeps the register's other 16 bits, and on a source such as `v1.l`. */
  readonly half?: 'low' | 'high';
}

export interface MemoryAccess {
  /** The mnemonic's prefix, with `lds` for `ds_` and `scalar` for `s_`. */
  readonly path: 'global' | 'flat' | 'scratch' | 'buffer' | 'image' | 'lds' | 'scalar';
  readonly kind: 'load' | 'store' | 'atomic';
  /** What one lane moves at one address. 0 for an image, where the texel format decides. */
  readonly bytes: number;
  /** True for the `2addr` forms of LDS. */
  readonly hasTwoAddresses?: boolean;
}

/** A lane's address is its vector register, plus a pair of scalar registers if any, plus `offset`. */
export interface Address {
  readonly vector: number;
  readonly scalar?: number;
  readonly offset: number;
}

export interface GfxEffects {
  /** Without the suffix that names the encoding. A dual instruction has both, joined by ` :: `. */
  readonly mnemonic: string;
  readonly class: InstructionClass;
  readonly isTranscendental: boolean;
  /** Neither lists `null` or MODE. An instruction that works on the active lanes reads EXEC. */
  readonly reads: readonly RegisterUse[];
  readonly writes: readonly RegisterUse[];
  /** M0 is added to a register number, so the registers really used may be other than listed. */
  readonly isIndexed: boolean;
  /** The counters that it raises. Its `writes` then arrive only once a wait has covered it. */
  readonly counters: readonly WaitCounter[];
  readonly waits: readonly Wait[];
  /** The counters that it waits to be zero. */
  readonly aluWaits: readonly AluCounter[];
  readonly access: MemoryAccess | undefined;
  /** For a global, flat or LDS access. */
  readonly address: Address | undefined;
}

export function writesExec({ writes }: GfxEffects): boolean {
  return writes.some(
    ({ type, index, count }) =>
      type === 'sgpr' && index < Sgpr.exec + 2 && Sgpr.exec < index + count,
  );
}
