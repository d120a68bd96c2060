/** The recipe that `splice port` writes. */
import type { PtxFunction } from '../../ptx/syntax/ast.js';
import type { Region } from '../cut/region.js';
import type { PtxKernel } from '../kernel.js';
import { neededNumerics } from '../needed-numerics.js';
import { DEFAULT_MAX_BLOCK } from '../recipe/recipe.js';
import { translatedRoles } from '../translate/roles.js';
import { phasesIn } from './choose-roles.js';
import { numericsLines, quote } from './recipe-text.js';

export const SOURCE_FILE = 'native.hip';
/** In a source that holds several kernels, this macro picks one. */
const KERNEL_MACRO = 'KERNEL';

/** The fields that give a recipe its inputs, and what they import. */
export interface InputsText {
  readonly imports: readonly string[];
  readonly lines: readonly string[];
  /** The entries whose launches always have the same grid. */
  readonly fixedGrids?: readonly string[];
}

export interface TranslatedPort {
  readonly name: string;
  /** Relative to the recipe. */
  readonly module: string;
  readonly kernels: readonly PtxKernel[];
  /** Of the only kernel. Without it, each is replaced whole. */
  readonly range?: { readonly region: Region; readonly byPhases: boolean };
  /** Entries that were asked for and are left out, each with the reason. */
  readonly leftOut: ReadonlyMap<string, string>;
  readonly inputs: InputsText;
  readonly blockWidth: number | 'any' | undefined;
  readonly largestBlock: number;
  /** Whether the translation is kept as a source file, to be tuned. */
  readonly hasSource: boolean;
}

export function calleeOf(name: string): string {
  return `port_${name.replace(/\W/g, '_')}`;
}

function cutLines(
  { name, hasSource }: TranslatedPort,
  region: Region,
  byPhases: boolean,
): string[] {
  const phases = phasesIn(region).map(({ number }) => number);
  const { firstLine, lastLine } = region.lines;
  return [
    '  entry,',
    '  cuts: [',
    '    {',
    `      callee: '${calleeOf(name)}',`,
    byPhases
      ? `      phases: [${phases[0]}, ${phases.at(-1)}],`
      : `      lines: [${firstLine}, ${lastLine}],`,
    `      guards: { phaseCount: ${phases.length} },`,
    ...(hasSource ? roleLines(region.kernel) : []),
    '    },',
    '  ],',
  ];
}

/** Those that a translation takes by itself, spelt out for a source that it wrote. */
function roleLines(kernel: PtxKernel): string[] {
  const roles = Object.entries(translatedRoles(kernel).arguments).map(([name, role]) => {
    const maker = role.role.replace(/-(\w)/, (_, letter: string) => letter.toUpperCase());
    const symbol = 'symbol' in role && role.symbol ? quote(role.symbol) : '';
    return `        ${name}: ${maker}(${symbol}),`;
  });
  return ['      arguments: {', ...roles, '      },', '      results: { out: liveOuts() },'];
}

function kernelLines({ kernels, leftOut, hasSource, inputs }: TranslatedPort): string[] {
  const limitsOf = ({ name }: PtxFunction): string =>
    inputs.fixedGrids?.includes(name) ? ", fixed: ['grid']" : '';
  if (kernels.length === 1 && leftOut.size === 0)
    return [`  kernels: [{ entry${limitsOf(kernels[0].entry)} }],`];
  const listed = kernels.map(({ entry }, index) => {
    const defines = hasSource ? `, defines: { ${KERNEL_MACRO}: ${index} }` : '';
    return `    { entry: ${quote(entry.name)}${defines}${limitsOf(entry)} },`;
  });
  const comments = [...leftOut].map(([entry, reason]) =>
    `    // ${entry}: ${reason}`.replace(/\s*[\n\r\u2028\u2029]\s*/g, ' '),
  );
  return ['  kernels: [', ...listed, ...comments, '  ],'];
}

function nativeLines({ hasSource, blockWidth, kernels, range }: TranslatedPort): string[] {
  if (!hasSource) {
    const width = blockWidth === 'any' ? quote(blockWidth) : blockWidth;
    return [`  native: { translate: true${width ? `, blockWidth: ${width}` : ''} },`];
  }
  const hasPhases = range
    ? phasesIn(range.region).length > 0
    : kernels.every(({ phases }) => phases.length > 0);
  const untapped = [
    '  // Without a matrix product there is no stage to compare.',
    '  buffersOnly: true,',
  ];
  return [`  native: { source: '${SOURCE_FILE}' },`, ...(hasPhases ? [] : untapped)];
}

export function translatedRecipeText(port: TranslatedPort): string {
  const { name, module, kernels, range, inputs, largestBlock } = port;
  const needs = kernels.map((kernel) => neededNumerics(kernel, range?.region));
  const fields = [
    `  name: '${name}',`,
    `  module: ${quote(module)},`,
    ...nativeLines(port),
    ...numericsLines(needs.find((each) => each.name === 'wmma') ?? needs[0]),
    ...(largestBlock > DEFAULT_MAX_BLOCK
      ? [`  zluda: { implicitMaxBlock: ${largestBlock} },`]
      : []),
    ...(range ? cutLines(port, range.region, range.byPhases) : kernelLines(port)),
    ...inputs.lines,
  ];
  const roles = [
    'instance',
    'liveIns',
    'liveOuts',
    'parameterBlock',
    'sharedBase',
    'variableAddress',
  ].filter((role) => fields.some((line) => line.includes(`: ${role}(`)));
  const imports = ['defineRecipe', ...roles, ...inputs.imports].sort();
  const entry = kernels.length === 1 ? [`const entry = ${quote(kernels[0].entry.name)};`, ''] : [];
  const lines = [
    `import { ${imports.join(', ')} } from 'ptx-splice';`,
    '',
    ...entry,
    'export default defineRecipe({',
    ...fields,
    '});',
  ];
  return `${lines.join('\n')}\n`;
}

/** One file for the translations of all kernels of a recipe. */
export function joinedSources(
  { kernels, leftOut }: TranslatedPort,
  sources: readonly string[],
): string {
  if (kernels.length === 1 && leftOut.size === 0) return sources[0];
  return sources
    .map((source, index) => `#if ${KERNEL_MACRO} == ${index}\n${source}#endif\n`)
    .join('\n');
}
