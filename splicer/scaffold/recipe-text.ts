import { findParameterUse, type ParameterField } from '../../ptx/analysis/parameter-fields.js';
import type { Phase } from '../../ptx/analysis/phases.js';
import { isDynamicShared } from '../../emulator/ptx/layout/memory.js';
import { sharedArraysOf } from '../cut/parameters.js';
import type { PtxKernel } from '../kernel.js';
import type { Region } from '../cut/region.js';
import { neededNumerics, type NeededNumerics } from '../needed-numerics.js';
import { phasesIn, readyOperands, returnedPhase } from './choose-roles.js';

export interface PortOutline {
  readonly name: string;
  readonly callee: string;
  readonly region: Region;
  /** Whether the recipe names the range by its phases, which survive a new compile, or by lines. */
  readonly byPhases: boolean;
}

const PLACEHOLDER_ELEMENTS = 65536;
const PLACEHOLDER_SHARED_BYTES = 49152;
/** Sizes and strides are often assumed to be aligned. */
const PLACEHOLDER_INTEGER = 64;
const FILLABLE = /^(b?f16|f32|f64|e4m3|e5m2|[su]8)$/;

export function quote(text: string): string {
  return `'${JSON.stringify(text).slice(1, -1).replaceAll("'", "\\'")}'`;
}

/** The `cuts` field. Widening a port replaces exactly this text. */
export function cutsText({ callee, region, byPhases }: PortOutline): string {
  const phases = phasesIn(region);
  const [first, last] = [phases[0], phases[phases.length - 1]];
  const { firstLine, lastLine } = region.lines;
  const operands = readyOperands(region).map(
    ({ name, phase, operand }) => `        ${name}: operand(${phase}, '${operand}'),`,
  );
  const sums = returnedPhase(region) ? `d: accumulators(${last.number}), ` : '';
  return [
    '  cuts: [',
    '    {',
    `      callee: '${callee}',`,
    byPhases
      ? `      phases: [${first.number}, ${last.number}],`
      : `      lines: [${firstLine}, ${lastLine}],`,
    `      guards: { phaseCount: ${phases.length} },`,
    '      arguments: {',
    '        instance: instance(),',
    ...operands,
    '        in: liveIns(),',
    '      },',
    `      results: { ${sums}out: liveOuts() },`,
    '    },',
    '  ],',
  ].join('\n');
}

/** Relative to the recipe. Without any launch, the text has one to fill in. */
export interface RecipePaths {
  readonly module: string;
  readonly launch?: string;
  /** Gives the fields of a launch, if it can find one. */
  readonly inferLaunch?: (kernel: PtxKernel) => readonly string[] | undefined;
}

interface RecipeParts {
  readonly name: string;
  readonly kernel: PtxKernel;
  /** Those that native code takes over. */
  readonly phases: readonly Phase[];
  readonly numerics: NeededNumerics;
  readonly imports: string;
  /** The fields that say what to replace. */
  readonly fields: readonly string[];
}

export function cutRecipeText(port: PortOutline, paths: RecipePaths): string {
  const { name, region } = port;
  const imports = 'accumulators, defineRecipe, instance, liveIns, liveOuts, operand';
  const fields = ['  entry,', cutsText(port)];
  const { kernel } = region;
  const numerics = neededNumerics(kernel, region);
  return recipeText({ name, kernel, phases: phasesIn(region), numerics, imports, fields }, paths);
}

export function wholeRecipeText(name: string, kernel: PtxKernel, paths: RecipePaths): string {
  const fields = ['  kernels: [{ entry }],'];
  const numerics = neededNumerics(kernel);
  return recipeText(
    { name, kernel, phases: kernel.phases, numerics, imports: 'defineRecipe', fields },
    paths,
  );
}

/** The recipe's `numerics` field and its reason. The default takes no lines. */
export function numericsLines({ name, reason }: NeededNumerics): string[] {
  if (name === 'zluda') return [];
  return [
    "  // No port can be held to ZLUDA's bits here.",
    `  // ${reason}.`,
    `  numerics: '${name}',`,
  ];
}

function recipeText(
  { name, kernel, phases, numerics, imports, fields }: RecipeParts,
  paths: RecipePaths,
): string {
  const builders = paths.launch
    ? ''
    : "import { buffer, scalar, seededLaunch } from 'ptx-splice';\n";
  const lines = [
    `import { ${imports} } from 'ptx-splice';`,
    builders,
    `const entry = ${quote(kernel.entry.name)};`,
    '',
    'export default defineRecipe({',
    `  name: '${name}',`,
    `  module: ${quote(paths.module)},`,
    "  native: { source: 'native.hip' },",
    ...numericsLines(numerics),
    ...fields,
    ...(paths.launch
      ? [`  launch: ${quote(paths.launch)},`]
      : (paths.inferLaunch?.(kernel) ?? launchToFillIn(kernel, phases))),
    '});',
  ];
  return `${lines.join('\n')}\n`;
}

export function launchToFillIn(kernel: PtxKernel, phases: readonly Phase[]): string[] {
  const { fields, blockSize } = findParameterUse(kernel.entry);
  const a = phases.at(0)?.form.types.a ?? 'f32';
  const dynamicShared = `    dynamicSharedBytes: ${PLACEHOLDER_SHARED_BYTES},`;
  const elementType = FILLABLE.test(a) ? a : 'f32';
  return [
    "  dataSets: ['gentle', 'harsh', 'edge'],",
    '  // TODO: these sizes, types and values are guesses. Give the kernel a small, real problem.',
    '  launch: seededLaunch({',
    '    kernel: entry,',
    '    grid: [1, 1, 1],',
    `    block: [${blockOf(kernel).join(', ')}],`,
    ...(sharedArraysOf(kernel).some(isDynamicShared) ? [dynamicShared] : []),
    `    parameterBytes: ${blockSize},`,
    '    parameters: [',
    ...fields.map((field) => `      ${parameterText(field, elementType)}, // line ${field.line}`),
    '    ],',
    '  }),',
  ];
}

function blockOf({ entry }: PtxKernel): number[] {
  const required = entry.directives.find(({ name }) => name === 'reqntid')?.values ?? [32];
  return [0, 1, 2].map((axis) => required.at(axis) ?? 1);
}

/** A 64-bit integer is taken for a pointer. */
function parameterText({ offset, size, type }: ParameterField, elementType: string): string {
  const place = `{ offset: ${offset} }`;
  if (/^f(16|32|64)$/.test(type)) return `scalar('${type}', 1, ${place})`;
  if (size === 8)
    return `buffer('at ${offset}', '${elementType}', ${PLACEHOLDER_ELEMENTS}, ${place})`;
  return `scalar('u${8 * size}', ${PLACEHOLDER_INTEGER}, ${place})`;
}
