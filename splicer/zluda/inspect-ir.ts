/** What can go wrong in a ZLUDA build without any tool's complaining. */
import type { Instruction } from '../../ptx/syntax/ast.js';
import { setsRoundingMode } from '../../ptx/zluda/mode-assumptions.js';
import { badInput, cannotRun } from '../../support/errors.js';
import { demandsOf, FLOAT_CLASSES, type FloatClass } from '../../ptx/zluda/denormal-modes.js';
import { bodyName } from '../native/adapter.js';
import { wordArrayType } from '../native/ir-text.js';
import type { Helper } from '../../ptx/zluda/helper-forms.js';
import type { ZludaJob } from './job.js';
import { attributeValue, functionPattern, kernelAttributes } from './kernel-ir.js';
import { instructionsOf } from './kernel-text.js';
import { entryLocation, originalLocation } from './locate-error.js';

export const MODE_ATTRIBUTES: Readonly<Record<FloatClass, string>> = {
  f32: 'denormal-fp-math-f32',
  f16AndF64: 'denormal-fp-math',
};
const CLASS_TITLES: Readonly<Record<FloatClass, string>> = { f32: 'f32', f16AndF64: 'f16 and f64' };

/** @param translated ZLUDA's IR of the PTX, before anything is linked to it. */
export function inspectTranslation(job: ZludaJob, translated: string): void {
  const attributes = kernelAttributes(translated, job.entry.name);
  if (attributes === undefined) {
    throw cannotRun('zluda-dropped-kernel', `ZLUDA's translation has no kernel ${job.entry.name}`, {
      location: entryLocation(job),
      hint: 'A compiler that ignores errors drops a whole function for one bad statement.',
    });
  }
  for (const callee of job.callees) checkSignature(job, translated, callee);
  if (/\bstrictfp\b/.test(attributes)) refuseStrictMode(job);
  if (translated.includes('call void @llvm.amdgcn.s.setreg')) refuseRoundingMode(job);
  for (const floats of FLOAT_CLASSES) checkDenormalMode(job, attributes, floats);
}

/** The link, the verifier and LLD all pass a mismatch, and the kernel then faults on the card. */
function checkSignature({ compiler }: ZludaJob, translated: string, callee: Helper): void {
  const { name, argumentWords, resultWords } = callee;
  const returned = resultWords > 0 ? wordArrayType(resultWords) : 'void';
  const expected = `${returned} (${argumentWords > 0 ? wordArrayType(argumentWords) : ''})`;
  const pattern = `^declare (?:hidden )?(.*) ${functionPattern(name)}(.*)\\)`;
  const declaration = new RegExp(pattern, 'm').exec(translated);
  // ZLUDA may leave out a function that only unreachable code calls.
  if (!declaration) return;
  const declared = `${declaration[1]} (${declaration[2]})`;
  if (declared === expected) return;
  const message = `ZLUDA calls ${name} as \`${declared}\`, but the bitcode defines \`${expected}\``;
  throw cannotRun('zluda-signature', message, {
    location: { file: compiler.program },
    hint: 'This ZLUDA lowers calls differently from those in docs/zluda.md.',
  });
}

function checkDenormalMode(job: ZludaJob, attributes: string, floats: FloatClass): void {
  const value = attributeValue(attributes, MODE_ATTRIBUTES[floats]) ?? 'ieee';
  const actual = value.startsWith('ieee') ? 'preserve' : 'flush';
  const expected = job.plan.host.denormals[floats];
  if (actual === expected) return;
  const title = CLASS_TITLES[floats];
  const message = `ZLUDA makes the spliced kernel ${actual} ${title} subnormals, but the native code is checked in a kernel that would ${expected} them`;
  const hint =
    floats === 'f32' && job.plan.recipe.zluda.ignoreDenormal
      ? 'The recipe sets zluda.ignoreDenormal, which this compiler does not follow.'
      : `ZLUDA takes the mode from the ${title} instructions that the cut leaves. Move the cut so that one of the original's stays.`;
  throw cannotRun('zluda-denormal-mode', message, { location: entryLocation(job), hint });
}

function refuseStrictMode(job: ZludaJob): never {
  const instructions = instructionsOf(job.entry);
  const rounds = instructions.find(setsRoundingMode);
  const classes = FLOAT_CLASSES.filter((floats) => floats !== 'f32' || !ignoresF32Demands(job));
  const cause = rounds ?? classes.flatMap((floats) => dissenter(instructions, floats) ?? []).at(0);
  const what = rounds ? 'rounding' : 'denormal';
  const switches = cause
    ? `this instruction switches the ${what} mode`
    : 'the kernel switches modes';
  const forF32 = !rounds && cause && demandsOf(cause).f32;
  throw badInput('zluda-strict-mode', `${switches}, so ZLUDA builds the module in strict-FP mode`, {
    location: cause ? originalLocation(job, cause) : entryLocation(job),
    hint: [
      "Native code that is inlined there runs in an unknown mode, and can crash LLVM's backend.",
      forF32
        ? 'Take the instruction into the cut, or set zluda.ignoreDenormal and build with d4r_emit.'
        : 'Take the instruction into the cut.',
    ].join('\n'),
  });
}

/** If all that remains asks for one other rounding, ZLUDA sets it once, as the kernel starts. */
function refuseRoundingMode(job: ZludaJob): never {
  const cause = instructionsOf(job.entry).find(setsRoundingMode);
  const message = 'ZLUDA sets a directed rounding for the whole kernel, native code included';
  throw badInput('zluda-rounding-mode', message, {
    location: cause ? originalLocation(job, cause) : entryLocation(job),
    hint: 'Take the instruction that asks for it into the cut.',
  });
}

function ignoresF32Demands({ plan, compiler }: ZludaJob): boolean {
  return plan.recipe.zluda.ignoreDenormal && compiler.route === 'hook';
}

/** If instructions ask for both denormal modes, the first of those that ask for the rarer one. */
function dissenter(all: readonly Instruction[], floats: FloatClass): Instruction | undefined {
  const [flushing, preserving] = ['flush', 'preserve'].map((mode) =>
    all.filter((instruction) => demandsOf(instruction)[floats] === mode),
  );
  return (flushing.length <= preserving.length ? flushing : preserving).at(0);
}

/** Out of line, the words of a call pass through scratch memory, and no measured cost holds. */
export function checkInlined({ callees, plan }: ZludaJob, optimised: string): void {
  for (const { name } of callees) {
    const calls = [name, bodyName(name)].map((each) => `\\bcall .*${functionPattern(each)}`);
    if (!new RegExp(calls.join('|')).test(optimised)) continue;
    throw cannotRun('zluda-not-inlined', `the optimised kernel still calls ${name}`, {
      location: { file: plan.recipe.native.source },
      hint: 'LLVM cannot inline a function that calls itself or takes the address of a label.',
    });
  }
}
