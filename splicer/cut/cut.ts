import type { LineRange } from '../../ptx/syntax/ast.js';
import { locationOf } from '../../ptx/syntax/location.js';
import { badInput } from '../../support/errors.js';
import { formatLines, type PtxKernel } from '../kernel.js';
import { FALL_THROUGH, type CallSignature, type ExitName } from '../native/call-signature.js';
import type { CutRequest } from '../recipe/recipe.js';
import { bindRoles, type Binding, type RoleRequest } from './bind-roles.js';
import { findRegion, type Region } from './region.js';

/** A region and the call that takes its place. */
export interface Cut {
  readonly region: Region;
  readonly binding: Binding;
  readonly signature: CallSignature;
  /** One for each of the region's exits. */
  readonly exitCodes: readonly number[];
}

export interface CutAt extends RoleRequest, Pick<CutRequest, 'exits'> {
  readonly range: LineRange;
}

/** Exit codes run on from one cut to the next, so that one header can name them all. */
export function planCuts(kernel: PtxKernel, requests: readonly CutAt[]): Cut[] {
  const cuts: Cut[] = [];
  let nextCode = FALL_THROUGH.code + 1;
  for (const request of requests) {
    const region = findRegion(kernel, request.range);
    refuseClash(region, request.callee, cuts);
    const binding = bindRoles(region, request);
    const exitCodes = region.exits.map(({ kind }) =>
      kind === 'next' ? FALL_THROUGH.code : nextCode++,
    );
    const signature = {
      callee: request.callee,
      arguments: binding.arguments,
      results: binding.results,
      exits: nameExits(region, exitCodes, request.exits),
    };
    cuts.push({ region, binding, signature, exitCodes });
  }
  return cuts;
}

function refuseClash(region: Region, callee: string, earlier: readonly Cut[]): void {
  const { module } = region.kernel;
  const location = locationOf(module, region.statements[0]);
  const overlapped = earlier.find(
    (cut) => cut.region.first <= region.last && region.first <= cut.region.last,
  );
  if (overlapped) {
    const ranges = [region, overlapped.region].map(({ lines }) => formatLines(lines));
    throw badInput('cuts-overlap', `lines ${ranges.join(' and ')} overlap`, { location });
  }
  const taken = [
    ...earlier.map(({ signature }) => signature.callee),
    ...[...module.functions, ...module.variables].map(({ name }) => name),
  ];
  if (taken.includes(callee)) {
    const message = `the name ${callee} is already used by the module or by another cut`;
    throw badInput('callee-name-taken', message, { location });
  }
}

function nameExits(
  region: Region,
  exitCodes: readonly number[],
  names: readonly string[] | undefined,
): ExitName[] {
  const codes = exitCodes.filter((code) => code !== FALL_THROUGH.code);
  if (names && names.length !== codes.length) {
    const { module } = region.kernel;
    const branches = region.exits.filter(({ kind }) => kind !== 'next');
    const message =
      `the recipe names ${names.length} exits, but lines ${formatLines(region.lines)} ` +
      `have ${codes.length} besides falling through`;
    throw badInput('exit-count', message, {
      location: locationOf(module, region.statements[0]),
      related: branches.map(({ sources }) => locationOf(module, sources[0])),
    });
  }
  return codes.map((code, index) => ({ name: names?.[index] ?? `exit_${code}`, code }));
}
