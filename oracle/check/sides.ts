import { parseEntry } from '../../corpus/lookup.js';
import { parseProfile, type Profile } from '../../emulator/numerics/profile.js';
import { readCodeObject } from '../../emulator/rdna/code-object.js';
import { contains } from '../../splicer/cut/region.js';
import { applyEdits } from '../../splicer/edits.js';
import { callableObject, inlinedObject, type NativeModule } from '../../splicer/native/build.js';
import { argumentWords, resultWords } from '../../splicer/native/call-signature.js';
import { probeName, uniformWords } from '../../splicer/native/probe-kernels.js';
import { NO_OUTLINE } from '../../splicer/native/read-source.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { linesPastStages } from '../../splicer/taps/past-stages.js';
import type { Place, StageSource } from '../../splicer/taps/stages.js';
import { tapEdits } from '../../splicer/taps/tap-ptx.js';
import { sha256 } from '../../support/cache.js';
import type { Target } from '../../support/target.js';
import { ptxSpec, type PtxSpec } from '../run/program-spec.js';
import type { Side } from '../run/request.js';
import type { CheckSides } from './check.js';
import type { StageChoice } from './stage-choice.js';

export const SPLICED_FILE = 'spliced.ptx';

/** They differ, so that two sides that both read what nothing wrote do not agree on it. */
export const POISON = { reference: 0xdeadbeef, native: 0x5ca1ab1e };

export function profileFor(plan: SplicePlan, target: Target, numerics?: string): Profile {
  return parseProfile(numerics ?? plan.recipe.numerics, {
    target,
    ignoreDenormal: plan.recipe.zluda.ignoreDenormal,
    flushesF16: plan.host.denormals.f16AndF64 === 'flush',
  });
}

export function tappedReferencePtx(plan: SplicePlan, stages: readonly StageSource[]): string {
  return applyEdits(plan.source.text, tapEdits(plan.tapSetUp, stages));
}

export function referenceSide(
  plan: SplicePlan,
  { sources, stopsEarly }: StageChoice,
  profile: Profile,
): Side {
  const text = tappedReferencePtx(plan, sources);
  const { source, statementCount } = plan;
  const program = ptxSpec({ file: source.file, text, entry: source.entryName, profile });
  return {
    program,
    poison: POISON.reference,
    tapped: sources.length > 0,
    isReference: true,
    statementCount,
    linesPastStages: stopsEarly ? linesPastStages(parseEntry(source).entry, sources) : undefined,
  };
}

export function referenceAlone(
  plan: SplicePlan,
  target: Target,
  stages: StageChoice,
  numerics: string | undefined,
): CheckSides {
  const profile = profileFor(plan, target, numerics);
  const sides = [referenceSide(plan, stages, profile)];
  return { plan, target, profile, stages, outline: NO_OUTLINE, sideNames: ['reference'], sides };
}

/** The spliced PTX with taps, calling the tapped build out of line. */
export async function tappedSide(
  plan: SplicePlan,
  native: NativeModule,
  stages: readonly StageSource[],
  profile: Profile,
): Promise<Side> {
  const { elf, sharedEnd, privateBytes } = await callableObject(plan, native);
  const { denormals } = plan.host;
  const functions = Object.fromEntries(
    plan.cuts.map(({ signature }) => {
      const words = {
        argumentWords: argumentWords(signature),
        resultWords: resultWords(signature),
      };
      return [signature.callee, { ...words, sharedEnd, privateBytes, denormals }];
    }),
  );

  const isCutOut = ({ index }: Place): boolean =>
    plan.cuts.some(({ region }) => contains(region, index));
  const leftInPtx = stages
    .filter(({ start }) => !isCutOut(start))
    .map((stage) => ({
      ...stage,
      fragments: stage.fragments.filter(({ statement }) => !isCutOut(statement)),
    }));
  const edits = [...plan.edits, ...tapEdits(plan.tapSetUp, leftInPtx)];
  const text = applyEdits(plan.source.text, edits);
  const program = await splicedProgram(plan, text, profile, elf, functions);
  return { program, poison: POISON.native, tapped: true };
}

/** The spliced PTX that ships, calling the release build in its inlined form. */
export async function releaseSide(
  plan: SplicePlan,
  native: NativeModule,
  profile: Profile,
): Promise<Side> {
  const { elf, sharedEnd } = await inlinedObject(plan, native);
  const functions = Object.fromEntries(
    plan.cuts.map(({ signature }) => [
      signature.callee,
      {
        kernel: probeName(signature.callee),
        uniformWords: uniformWords(signature),
        resultWords: resultWords(signature),
        sharedEnd,
      },
    ]),
  );
  const program = await splicedProgram(plan, plan.splicedPtx, profile, elf, functions);
  return { program, poison: POISON.native, tapped: false, counted: true };
}

async function splicedProgram(
  plan: SplicePlan,
  text: string,
  profile: Profile,
  elf: Uint8Array,
  functions: NonNullable<PtxSpec['callees']>['functions'],
): Promise<PtxSpec> {
  const object = await readCodeObject(elf, plan.recipe.native.source);
  const spec = ptxSpec({ file: SPLICED_FILE, text, entry: plan.source.entryName, profile });
  const key = sha256(spec.key + sha256(elf) + JSON.stringify(functions));
  return { ...spec, key, callees: { object, functions } };
}
