import type { Phase } from '../../ptx/analysis/phases.js';
import type { Cut } from '../cut/cut.js';
import type { Region } from '../cut/region.js';
import { typeNameOf, type CallParameter } from '../native/call-signature.js';
import { runsOncePerCall } from '../taps/visits.js';
import { phasesIn } from './choose-roles.js';
import { crossingText } from './crossing-text.js';
import { describePhase } from './phase-text.js';

export const NEXT_PHASE_MARK =
  '  // `splice init` adds the phases of a wider range above this line.';

export const TILE_HEADERS = ['float-tile', 'int-tile', 'matrix-moves', 'mma', 'tap-tile'].map(
  (name) => `#include <splice/${name}.h>`,
);

const TILE_TYPES: Readonly<Partial<Record<string, string>>> = {
  f16: 'Tile',
  f32: 'FloatTile',
  s32: 'IntTile',
};

const ELEMENT_TYPES: Readonly<Record<string, string>> = {
  f16: 'f16',
  f32: 'float',
  f64: 'double',
  s32: 'int32_t',
};

/** Compiles, and taps zeros for the phase. */
export function phaseStub(phase: Phase, runsOnce = true): string {
  const { number, form, shape } = phase;
  const instance = runsOnce ? 'instance' : 'instance_of_visit(instance, visit)';
  const { m, n } = shape;
  const { d } = form.types;
  const heading = describePhase(phase).map((line) => `  // ${line}`);
  const tile = TILE_TYPES[d];
  const fitsTiles = tile !== undefined && m % 16 === 0 && n % 16 === 0;
  const oneTile = [
    `  const ${tile} d${number} = {}; // TODO: compute it.`,
    `  tap_tile(phase(${number}), ${instance}, 0, 0, d${number});`,
  ];
  const byTile = [
    `  ${tile} d${number}[${m / 16}][${n / 16}] = {};`,
    `  for (int row = 0; row < ${m / 16}; ++row) {`,
    `    for (int column = 0; column < ${n / 16}; ++column) {`,
    `      // TODO: compute d${number}[row][column].`,
    `      tap_tile(phase(${number}), ${instance}, row, column, d${number}[row][column]);`,
    '    }',
    '  }',
  ];
  const byElement = [
    `  for (int index = lane_index(); index < ${m} * ${n}; index += 32) {`,
    `    const ${ELEMENT_TYPES[d] ?? 'uint32_t'} sum = 0; // TODO: compute it, in whichever lane suits.`,
    `    tap(phase(${number}), ${instance}, index / ${n}, index % ${n}, sum);`,
    '  }',
  ];
  const tiles = m * n === 16 * 16 ? oneTile : byTile;
  const body = fitsTiles ? tiles : byElement;
  return `${[...heading, ...(runsOnce ? body : inVisitLoop(body))].join('\n')}\n\n`;
}

function inVisitLoop(body: readonly string[]): string[] {
  return [
    '  // TODO: visit it as often as the original does in this call, which may loop or skip it.',
    '  for (int visit = 0; visit < 1; ++visit) {',
    ...body.map((line) => `  ${line}`),
    '  }',
  ];
}

export function stubsInCut(region: Region, phases: readonly Phase[]): string {
  const { entry } = region.kernel;
  return phases
    .map((phase) => phaseStub(phase, runsOncePerCall(entry, region, phase.first)))
    .join('');
}

/** The callee's definition up to its opening brace. */
export function calleeHead({ signature }: Pick<Cut, 'signature'>): string {
  const { callee, exits } = signature;
  const declare = (parameter: CallParameter, qualifier: string): string =>
    parameter.shape.kind === 'scalar'
      ? `uint32_t ${parameter.name}`
      : `${qualifier}${typeNameOf(callee, parameter.name)}& ${parameter.name}`;
  const parameters = [
    ...signature.arguments.map((parameter) => declare(parameter, 'const ')),
    ...signature.results.map((parameter) => declare(parameter, '')),
  ];
  const returned = exits.length > 0 ? 'int' : 'void';
  return `extern "C" __device__ ${returned} ${callee}(\n    ${parameters.join(',\n    ')}) {`;
}

export function nativeText(cut: Cut): string {
  const { exits } = cut.signature;
  const returnsSums = cut.signature.results.some(({ name }) => name === 'd');
  const otherExits = exits.map(({ name }) => `exit_code::${name}`).join(', ');
  const lines = [
    '#include "splice_cut.h"',
    '',
    ...TILE_HEADERS,
    '',
    'using namespace splice;',
    '',
    "// Fragments cross as arrays of words in PTX's layout; `in` and `out` hold the other registers.",
    '// `splice cut --out DIR` writes splice_cut.h, which has their sizes and fields.',
    crossingText(cut),
    calleeHead(cut),
    stubsInCut(cut.region, phasesIn(cut.region)) + NEXT_PHASE_MARK,
    '',
    returnsSums
      ? "  // TODO: return the last phase's fragments in `d`, and set each field of `out`."
      : '  // TODO: set each field of `out`.',
    ...(exits.length > 0 ? [`  return exit_code::next; // TODO: or ${otherExits}`] : []),
    '}',
  ];
  return `${lines.join('\n')}\n`;
}
