import { findParameterUse, type ParameterField } from '../../corpus/analysis/parameter-fields.js';
import { portabilityOf } from '../../corpus/analysis/portability.js';
import { isDynamicShared } from '../../emulator/ptx/layout/memory.js';
import { sharedArraysOf } from '../cut/parameters.js';
import type { PtxKernel } from '../kernel.js';
import type { Region } from '../cut/region.js';
import { phasesIn, readyOperands } from './choose-roles.js';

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

function quote(text: string): string {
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
    `      results: { d: accumulators(${last.number}), out: liveOuts() },`,
    '    },',
    '  ],',
  ].join('\n');
}

/** @param paths Relative to the recipe. Without a launch, the text has one to fill in. */
export function recipeText(port: PortOutline, paths: { module: string; launch?: string }): string {
  const { name, region } = port;
  const forms = phasesIn(region).flatMap(({ mmas }) => mmas.map(({ form }) => form));
  const numerics = [
    '  // ZLUDA does not run these mma on WMMA, so no port can give its bits. This checks the structure.',
    "  numerics: 'wmma',",
  ];
  const builders = paths.launch
    ? ''
    : "import { buffer, scalar, seededLaunch } from 'ptx-splice';\n";
  const lines = [
    "import { accumulators, defineRecipe, instance, liveIns, liveOuts, operand } from 'ptx-splice';",
    builders,
    `const entry = ${quote(region.kernel.entry.name)};`,
    '',
    'export default defineRecipe({',
    `  name: '${name}',`,
    '  entry,',
    `  module: ${quote(paths.module)},`,
    "  native: { source: 'native.hip' },",
    ...(portabilityOf(forms) === 'can-match' ? [] : numerics),
    cutsText(port),
    ...(paths.launch ? [`  launch: ${quote(paths.launch)},`] : launchToFillIn(region)),
    '});',
  ];
  return `${lines.join('\n')}\n`;
}

function launchToFillIn(region: Region): string[] {
  const { kernel } = region;
  const { fields, blockSize } = findParameterUse(kernel.entry);
  const { a } = phasesIn(region)[0].form.types;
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
