import { sha256 } from '../../support/cache.js';
import { badInput, type Diagnostic } from '../../support/errors.js';
import { lazy } from '../../support/lazy.js';
import { inOrder } from '../../support/promises.js';
import type { Target } from '../../support/target.js';
import type { SplicePlan } from '../plan.js';
import { isCounted } from '../taps/tap-table.js';
import { buildCallableObject, type CallableObject } from './callable-object.js';
import { checkCallee } from './check-callee.js';
import type { Build } from './compile.js';
import { buildInlinedObject, type InlinedObject, type InlinedResources } from './inlined-object.js';
import { nativeFile, nativeIr, nativeKindOf, type NativeIr } from './native-input.js';
import { hookBitcode, prepareIr } from './prepare-ir.js';
import type { NativeOutline } from './read-source.js';

/** The native source, compiled and joined with its adapters. */
export interface NativeModule extends Omit<NativeIr, 'ir'> {
  readonly target: Target;
  readonly ir: () => string;
  /** For ZLUDA's hook. */
  readonly bitcode: () => Promise<Uint8Array>;
  /** Only the release build is inlined. */
  readonly inlined: () => Promise<InlinedObject>;
  readonly callable: () => Promise<CallableObject>;
}

/** What ships, and what it costs. */
export interface ReleaseFiles {
  /** ZLUDA's cache knows the file by its path alone, so the name holds a hash of the content. */
  readonly bitcodeName: string;
  readonly bitcode: Uint8Array;
  readonly resources: InlinedResources;
  readonly warnings: readonly Diagnostic[];
}

const HASH_DIGITS = 16;

export async function compileNative(
  plan: SplicePlan,
  target: Target,
  build: Build,
): Promise<NativeModule> {
  const file = nativeFile(plan.recipe, target);
  if (nativeKindOf(plan.recipe) === 'code-object') {
    throw badInput('bad-recipe', 'a code object cannot be called from a cut', {
      location: { file },
      hint: 'To check it as the replacement of a whole kernel, list the entry under `kernels`.',
    });
  }
  const countedSlots = plan
    .knownStages()
    .flatMap(({ stage }) => (isCounted(stage) ? stage.slot : []));
  const request = { ...plan, countedSlots };
  const { ir: compiled, outline, hasTaps, warnings } = await nativeIr(request, target, build);
  checkTaps(plan, outline);
  const callees = plan.cuts.map(({ signature }) => ({
    signature,
    definition: checkCallee(signature, compiled, outline, file),
  }));
  const signatures = plan.cuts.map(({ signature }) => signature);
  const job = { signatures, target, host: plan.host, source: plan.recipe.native.source };
  const ir = lazy(() => prepareIr(compiled, callees));
  return {
    target,
    ir,
    bitcode: lazy(() => hookBitcode(ir())),
    inlined: lazy(() => buildInlinedObject(ir(), job)),
    callable: lazy(() => buildCallableObject(ir(), job)),
    outline,
    hasTaps,
    warnings,
  };
}

export async function releaseFiles(native: NativeModule): Promise<ReleaseFiles> {
  const [bitcode, { resources }] = await inOrder([native.bitcode(), native.inlined()]);
  const bitcodeName = `native-${sha256(bitcode).slice(0, HASH_DIGITS)}.bc`;
  return { bitcodeName, bitcode, resources, warnings: native.warnings };
}

/** A stage that is computed at run time is checked when its tap runs. */
function checkTaps(plan: SplicePlan, outline: NativeOutline): void {
  const known = new Set(plan.knownStages().map(({ stage }) => stage.name));
  const unknown = outline.stages.find(({ stage }) => stage !== undefined && !known.has(stage));
  if (!unknown) return;
  throw badInput('unknown-tap', `this taps stage ${unknown.stage}, which is not in the cut`, {
    location: unknown.location,
    hint: describeCutPhases(plan),
  });
}

export function describeCutPhases({ phases }: SplicePlan): string {
  if (phases.length === 0) return 'The cut holds no phase.';
  return `The cut holds phases ${phases[0]} to ${phases[phases.length - 1]}.`;
}
