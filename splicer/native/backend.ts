/** LLVM's optimiser and code generator, with the settings that ZLUDA gives them. */
import { runCached } from '../../support/llvm-cache.js';
import type { Target } from '../../support/target.js';
import type { DenormalMode, DenormalModes } from '../../ptx/zluda/denormal-modes.js';
import type { CallSignature } from './call-signature.js';

/** What the callee takes on from the kernel around it. */
export interface HostKernel {
  readonly denormals: DenormalModes;
  readonly maxThreads: number;
  readonly sharedBytes: number;
}

/** Beside the IR, all that the callees' machine code depends on. */
export interface BuildJob {
  readonly signatures: readonly CallSignature[];
  readonly target: Target;
  readonly host: HostKernel;
  /** The user's file, which a failure names. */
  readonly source: string;
}

export const DENORMAL_ATTRIBUTES: Readonly<Record<DenormalMode, string>> = {
  flush: 'preserve-sign,preserve-sign',
  preserve: 'ieee,ieee',
};

/** ZLUDA runs every kernel so. On gfx11, arithmetic then does not quiet a signalling NaN. */
export const IEEE_MODE_OFF = '"amdgpu-ieee"="false"';

export function hostAttributes({ denormals, maxThreads }: HostKernel): string {
  return [
    `"denormal-fp-math"="${DENORMAL_ATTRIBUTES[denormals.f16AndF64]}"`,
    `"denormal-fp-math-f32"="${DENORMAL_ATTRIBUTES[denormals.f32]}"`,
    `"amdgpu-flat-work-group-size"="1,${maxThreads}"`,
    IEEE_MODE_OFF,
  ].join(' ');
}

export function targetOptions(target: Target): string[] {
  return [
    '-mtriple=amdgcn-amd-amdhsa',
    `-mcpu=${target.processor}`,
    '-mattr=-wavefrontsize64,+cumode',
    '-amdhsa-code-object-version=5',
  ];
}

export async function optimise(ir: string, target: Target): Promise<string> {
  const pipeline = ['-passes=default<O3>', '-ignore-tti-inline-compatible'];
  const args = [...targetOptions(target), ...pipeline, '-S'];
  const { stdout } = await runCached('opt', args, { input: ir });
  return stdout.toString();
}
