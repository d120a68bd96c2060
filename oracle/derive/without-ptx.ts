/**
 * Launches to derive when the original has no PTX, which would tell the types of its data and what
 * code they reach. So only values change, and only those of buffers that the launch calls floats.
 */
import { READ, WRITTEN } from '../../emulator/machine/region.js';
import { DISTURBANCES } from '../../emulator/numerics/matrix/disturbance.js';
import { columnOf } from '../../emulator/rdna/costs/figures.js';
import { floatTypeOf } from '../../ptx/analysis/data-flow.js';
import type { Recipe } from '../../splicer/recipe/recipe.js';
import { memoryName } from '../compare/nans.js';
import type { SideResult } from '../run/request.js';
import { DISTURBED, unchanged, type Derivation } from './derivation.js';
import type { DerivedLaunch } from './derive.js';
import { MANTISSAS_ONLY } from './disturbed-search.js';
import type { GivenLaunch } from './measure-given.js';
import { spansWithFlags } from './spans.js';
import { STANDARD_STYLES } from './value-search.js';
import { describeStyle, type TypedSpans, type ValueStyle } from './values.js';

/** These make no NaN of ordinary data. Only in a buffer of floats can one NaN stand for another. */
const MILD_STYLES: readonly ValueStyle[] = [{ kind: 'fresh' }, { kind: 'coarse' }];

/** @param original What the original did in the given launch. */
export function deriveWithoutPtx(
  { launch, blocks }: GivenLaunch,
  { memory, executions }: SideResult,
  { parameters, accept }: Recipe,
): DerivedLaunch[] {
  const buffers = launch.allocations.map(({ elementType }, allocation) => {
    const touched = memory[allocation];
    const isFixed = launch.pointers.some(
      (pointer) =>
        pointer.allocation === allocation && parameters[pointer.argumentOffset] === 'fixed',
    );
    return {
      allocation,
      type: floatTypeOf(elementType),
      inputs: isFixed ? [] : spansWithFlags(allocation, touched, READ, READ),
      outputs: spansWithFlags(allocation, touched, READ | WRITTEN, WRITTEN),
      isWritten: spansWithFlags(allocation, touched, WRITTEN, WRITTEN).length > 0,
    };
  });
  const base = { ...unchanged(0, launch, blocks), junk: buffers.flatMap(({ outputs }) => outputs) };
  const takesNans = buffers.every(({ type, isWritten }) => type || !isWritten);

  const data = buffers.flatMap(({ type, inputs }): TypedSpans | [] =>
    type && inputs.length > 0 ? { type, spans: inputs } : [],
  );
  const styles = takesNans ? [...MILD_STYLES.slice(0, 1), ...STANDARD_STYLES] : MILD_STYLES;
  const edited = (data.length > 0 ? styles : []).map((style, seed): Derivation => ({
    ...base,
    changes: [describeStyle(style)],
    values: { style, data, seed },
  }));

  const multiplies = [...(executions?.values() ?? [])].some(
    ({ total }) => total[columnOf('wmma')] > 0,
  );
  const settings = takesNans ? DISTURBANCES : [MANTISSAS_ONLY];
  const disturbed = (multiplies && !accept['disturbed-wmma'] ? settings : []).map(
    (setting, seed): Derivation => ({
      ...base,
      changes: [`${DISTURBED} (${takesNans ? seed + 1 : 'mantissas only'})`],
      disturbance: { ...setting, seed },
    }),
  );

  const floats = buffers.flatMap(({ allocation, type }) =>
    type ? [[memoryName(allocation), [{ type }]]] : [],
  );
  const nanTypes = { stages: {}, memory: Object.fromEntries(floats) };
  const all = [{ ...base, changes: ['junk in the outputs'] }, ...edited, ...disturbed];
  return all.map((derivation) => ({ ...derivation, nanTypes }));
}
