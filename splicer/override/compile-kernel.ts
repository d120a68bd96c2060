/** From a kernel's IR to a code object, with the settings of an override. */
import { badInput } from '../../support/errors.js';
import type { Target } from '../../support/target.js';
import { DENORMAL_ATTRIBUTES, IEEE_MODE_OFF, type HostKernel } from '../native/backend.js';
import { generateObject, linkObject } from '../native/generate-object.js';
import { withoutSourcePath } from '../native/prepare-ir.js';
import type { OverrideSettings } from '../recipe/recipe.js';

export interface LinkedKernel {
  /** What ships. It has no line tables, since they name the user's folders. */
  readonly bytes: Uint8Array;
  /** The same code, in which a fault can be traced to the source. */
  readonly withLines: Uint8Array;
}

/** d4r passes over a code object that does not load, and runs the original. */
export function checkProcessor(processor: string, target: Target, file: string): void {
  if (processor === target.processor) return;
  throw badInput('wrong-processor', `this was built for ${processor}, not ${target.processor}`, {
    location: { file },
    hint: 'Name its target in `targets`, or write {processor} in the path to have a file for each.',
  });
}

/** The kernel runs in the denormal modes that ZLUDA gives the original. */
export function kernelOptions(
  { denormals }: HostKernel,
  { waveSize, workgroupMode }: Pick<OverrideSettings, 'waveSize' | 'workgroupMode'>,
): string[] {
  return [
    waveSize === 64 ? '-mwavefrontsize64' : '-mno-wavefrontsize64',
    workgroupMode === 'cu' ? '-mcumode' : '-mno-cumode',
    '-mcode-object-version=5',
    ...['-Xclang', `-fdenormal-fp-math=${DENORMAL_ATTRIBUTES[denormals.f16AndF64]}`],
    ...['-Xclang', `-fdenormal-fp-math-f32=${DENORMAL_ATTRIBUTES[denormals.f32]}`],
  ];
}

/** clang's own option for this would also let it assume that no value is a NaN. */
export function withIeeeModeOff(ir: string): string {
  const functionAttributes = /^(attributes #\d+ = \{.*"target-cpu"=.*) \}$/gm;
  return ir.replace(functionAttributes, `$1 ${IEEE_MODE_OFF} }`);
}

export async function linkKernel(
  ir: string,
  target: Target,
  source: string,
): Promise<LinkedKernel> {
  // Each function's attributes name its processor and wave size.
  for (const [, processor] of ir.matchAll(/"target-cpu"="([^"]*)"/g)) {
    checkProcessor(processor, target, source);
  }
  const args = ['-mtriple=amdgcn-amd-amdhsa', `-mcpu=${target.processor}`];
  const { stdout: object } = await generateObject(withoutSourcePath(ir), args, source);
  const [bytes, withLines] = await Promise.all([
    linkObject(object, source, ['--strip-debug']),
    linkObject(object, source),
  ]);
  return { bytes, withLines };
}
