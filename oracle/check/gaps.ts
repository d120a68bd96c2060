/** What a check leaves out without the user having said so. It makes the verdict inconclusive. */
import { GUESSED_SAMPLER } from '../../emulator/machine/images/sampling.js';
import { doubtfulEventsIn } from '../../ptx/zluda/doubtful-forms.js';
import { holdsOn } from '../../ptx/zluda/doubts.js';
import { formatLines } from '../../splicer/kernel.js';
import type { SplicePlan } from '../../splicer/plan.js';
import type { GapCode } from '../../splicer/recipe/input-limits.js';
import type { Stage } from '../../splicer/taps/stages.js';
import type { Diagnostic } from '../../support/errors.js';
import { stageTitle } from '../compare/describe.js';
import type { MissedCode, VariedInput } from '../coverage/coverage-report.js';
import type { Derived } from '../derive/derive.js';
import type { Lack } from '../derive/search.js';
import type { RunReport } from '../report.js';
import { missesLaterLaunches } from '../run/later-launches.js';
import type { LaunchHistory } from '../run/request.js';
import type { KernelSides } from './sides.js';

export interface Gap extends Diagnostic {
  readonly code: GapCode;
}

/** What the recipe accepts, and what it does not. */
export interface SortedGaps {
  readonly partial: string[];
  readonly gaps: Gap[];
}

/** @param remedy What would close the gap, as the start of a sentence. */
export function gap(code: GapCode, message: string, remedy?: string): Gap {
  const field = `accept: { '${code}': 'the reason' }`;
  const hint = remedy
    ? `${remedy}, or add ${field} to the recipe.`
    : `If that does no harm, add ${field} to the recipe.`;
  return { code, message, hint };
}

const GAPS_OF_LACKS: Readonly<Record<Lack, Gap>> = {
  disturbed: gap(
    'disturbed-wmma',
    'no launch ran with disturbed WMMAs: the original faults on them, or its blocks are too long',
  ),
  frame: {
    code: 'input-not-varied',
    message: 'no larger frame ran: the original takes none of the grids that were tried',
    hint: "Add a launch of real size. If your grid never grows, add fixed: ['grid'] to the recipe.",
  },
  'values-refused': gap(
    'input-not-varied',
    'the original faults on most other values in its buffers',
    "Make the pointer to the buffer that it relies on 'fixed' in `parameters`",
  ),
  'values-too-large': gap(
    'launch-too-large',
    'the launches are too large to be run again with other values',
    'Add a launch with fewer or shorter blocks',
  ),
};

export function unsharedVariableGaps(names: readonly string[], inCut = false): Gap[] {
  const listed = names.join(' and ');
  const message = inCut
    ? `the cut reads ${listed}, which the host or another kernel fills, and the check does not vary`
    : `the original uses ${listed}, which an override cannot see`;
  return names.length > 0 ? [gap('unshared-variables', message)] : [];
}

export function gapsOfRuns(
  { plan, stages }: KernelSides,
  runs: readonly RunReport[],
  histories: readonly LaunchHistory[],
): Gap[] {
  const gaps = [...stages.gaps];
  if (runs.some(({ tailRun }) => !tailRun)) {
    const message = 'the tail was not run: the launch has image handles but no texels';
    gaps.push(gap('tail-not-run', message, 'Add the images to the launch'));
  }
  if (runs.some(({ approximations }) => approximations.includes(GUESSED_SAMPLER))) {
    const message = 'a texture was sampled, and the launch does not say with which sampler';
    gaps.push(gap('sampler-unknown', message, 'Give the texture its `sampler` in the launch'));
  }
  gaps.push(...unsharedVariableGaps(plan.unsharedVariables, plan.cuts.length > 0));
  if (missesLaterLaunches(histories)) {
    const message =
      'first launches only: a later one would find other variables, or skip a prep kernel that matters';
    gaps.push(gap('first-launch-only', message, 'Launch the kernel twice in a sequence'));
  }
  return gaps;
}

/** @param memory Where any launch, given or derived, depended on the order of its blocks. */
export function gapsOfBlockOrder(memory: readonly string[]): Gap[] {
  if (memory.length === 0) return [];
  const message =
    `blocks meet in ${memory.join(' and ')}, and ran only one after another: ` +
    'how the port copes with another order, by fences, flags and atomics, is not checked';
  return [gap('blocks-interact', message)];
}

/** These hold only as long as the reference is splice's model of ZLUDA. */
export function gapsOfModel(
  { plan, profile, target, module }: KernelSides,
  runs: readonly RunReport[],
): Gap[] {
  // `wmma` defines the modes of the original, and an override sets its own.
  if (profile.name === 'wmma' && plan.cuts.length === 0) return [];
  const assumed = plan.modeAssumptions.map((message) => gap('mode-assumed', message));
  if (profile.name !== 'zluda' || plan.recipe.variant) return assumed;
  const remedy = 'Check with a ZLUDA compiler, whose build of the original then decides';
  const inPort = plan.doubts.filter(({ isAround }) => !isAround || module?.route === 'translated');
  const doubts = inPort.filter(holdsOn(target)).map(({ message, line }) => ({
    ...gap('model-in-doubt', message, remedy),
    location: { file: plan.source.file, line },
  }));
  const events = doubtfulEventsIn(runs.flatMap(({ approximations }) => approximations)).map(
    (event) =>
      gap(
        'model-in-doubt',
        `the launch has ${event}, whose result under ZLUDA is not modelled`,
        remedy,
      ),
  );
  return [...assumed, ...doubts, ...events];
}

export function gapsOfCoverage({ plan, stages }: KernelSides, derived: Derived): SortedGaps {
  const { missed, inputs } = derived.coverage;
  // A run that stops after the chosen phases says nothing of the lines that follow them.
  const ends = stages.compared.map(({ lines }) => lines.lastLine);
  const lastLine = stages.stopsEarly ? Math.max(...ends) : Infinity;
  const sorted: SortedGaps = { partial: [], gaps: [] };
  for (const code of missed.filter(({ firstLine }) => firstLine <= lastLine)) {
    const excuse = plan.recipe.unreached.find(
      ({ lines: [first, last] }) => first <= code.firstLine && code.lastLine <= last,
    );
    if (excuse) sorted.partial.push(`lines ${excuse.lines.join('-')} unreached: ${excuse.reason}`);
    else sorted.gaps.push(missedCodeGap(plan, code));
  }
  for (const input of inputs.filter(({ values }) => values < 2)) {
    if (isPinned(plan, input)) sorted.partial.push(`${input.name} is fixed`);
    else sorted.gaps.push(unvariedInputGap(input));
  }
  for (const [offset, limits] of Object.entries(plan.recipe.parameters)) {
    if (limits === 'fixed') sorted.partial.push(`the parameter at offset ${offset} is fixed`);
  }
  sorted.gaps.push(...indexedParameterGaps(plan, derived.indexedParameterLine));
  sorted.gaps.push(...derived.lacks.map((lack) => GAPS_OF_LACKS[lack]));
  sorted.gaps.push(...derived.unrunValues.map(unrunValueGap));
  return { ...sorted, partial: [...new Set(sorted.partial)] };
}

function indexedParameterGaps({ source }: SplicePlan, line: number | undefined): Gap[] {
  if (line === undefined) return [];
  const message = 'parameters that are read at a computed offset were not varied';
  return [{ ...gap('input-not-varied', message), location: { file: source.file, line } }];
}

/** @param idle Stages that no launch gave a value that tells. Coverage names those that it missed. */
export function gapsOfStages(
  { plan }: KernelSides,
  idle: readonly Stage[],
  derived: Derived | undefined,
): Gap[] {
  const isMissed = ({ lines }: Stage): boolean =>
    (derived?.coverage.missed ?? []).some(
      ({ firstLine, lastLine, missing }) =>
        !missing && firstLine <= lines.firstLine && lines.firstLine <= lastLine,
    );
  return idle
    .filter((stage) => !isMissed(stage))
    .map(({ name, lines }) => ({
      ...gap(
        'code-not-reached',
        `no input exercised ${stageTitle(name)} (lines ${formatLines(lines)})`,
        'Add a launch that does',
      ),
      location: { file: plan.source.file, line: lines.firstLine },
    }));
}

function missedCodeGap({ source }: SplicePlan, code: MissedCode): Gap {
  const { firstLine, lastLine, missing } = code;
  const field = `unreached: [{ lines: [${firstLine}, ${lastLine}], reason: '...' }]`;
  const subject = firstLine === lastLine ? 'line' : 'lines';
  return {
    code: missing ? 'condition-one-way' : 'code-not-reached',
    message: missing
      ? `no input gave line ${firstLine} ${missing}`
      : `no input reached ${subject} ${formatLines(code)}`,
    location: { file: source.file, line: firstLine },
    hint: `Add a launch that does. If yours never can, add ${field} to the recipe.`,
  };
}

function isPinned({ recipe }: SplicePlan, { offset }: VariedInput): boolean {
  if (offset === undefined) return recipe.fixed.includes('grid');
  const limits = recipe.parameters[offset];
  return limits === 'fixed' || (Array.isArray(limits) && limits.length === 1);
}

function unvariedInputGap({ name, offset }: VariedInput): Gap {
  const field = offset === undefined ? "fixed: ['grid']" : `parameters: { ${offset}: 'fixed' }`;
  return {
    code: 'input-not-varied',
    message: `${name} had only one value: the original takes none of the others that were tried`,
    hint: `Add a launch with another. If yours never has one, add ${field} to the recipe.`,
  };
}

function unrunValueGap({ offset, value }: Derived['unrunValues'][number]): Gap {
  return {
    code: 'input-not-varied',
    message: `the recipe lists ${value} for the parameter at offset ${offset}, but the original takes it in none of the launches that were tried`,
    hint: 'Add a launch with that value, or take it off the list.',
  };
}

export function applyAcceptances({ recipe }: SplicePlan, gaps: readonly Gap[]): SortedGaps {
  const accepted = gaps.filter(({ code }) => recipe.accept[code]);
  const partial = accepted.map(({ code, message }) => `${message}: ${recipe.accept[code]}`);
  const undisturbed = recipe.accept['disturbed-wmma'];
  return {
    partial: undisturbed ? [...partial, `no disturbed WMMA: ${undisturbed}`] : partial,
    gaps: gaps.filter((each) => !accepted.includes(each)),
  };
}
