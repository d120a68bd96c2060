import { locationOf } from '../../../ptx/syntax/location.js';
import { badInput, cannotRun } from '../../../support/errors.js';
import { volume, type Launch } from '../../machine/launch.js';
import { isRadeonProfile } from '../../numerics/profile.js';
import type { EntryCode } from './entry-code.js';

const CLUSTER_DIRECTIVES = ['explicitcluster', 'reqnctapercluster'];
const RADEON_LDS_BYTES = 65536;

/** Refuses a launch that the driver would refuse. */
export function checkLaunch({ module, definition, parameters }: EntryCode, launch: Launch): void {
  const { args, block } = launch;
  const location = locationOf(module, definition);
  if (args.length < parameters.bytes) {
    const message = `${definition.name} takes ${parameters.bytes} bytes of arguments, but the launch has ${args.length}`;
    throw badInput('arguments-too-short', message, { location });
  }
  for (const { name, values } of definition.directives) {
    if (CLUSTER_DIRECTIVES.includes(name)) {
      throw cannotRun('not-modelled', `.${name} is not modelled`, { location });
    }
    const [x, y = 1, z = 1] = values;
    const isTooLarge = name === 'maxntid' && volume(block) > x * y * z;
    const differs = name === 'reqntid' && block.join() !== [x, y, z].join();
    if (!isTooLarge && !differs) continue;
    const message = `${definition.name} has .${name} ${values.join(', ')}, but the launch's blocks are ${block.join(' x ')}`;
    throw badInput('wrong-block-size', message, { location });
  }
}

/** @param bytes Static, dynamic and the callees' together. */
export function checkSharedBytes({ module, definition, options }: EntryCode, bytes: number): void {
  if (!isRadeonProfile(options.profile) || bytes <= RADEON_LDS_BYTES) return;
  const message = `a block of ${definition.name} needs ${bytes} bytes of shared memory, and a Radeon has ${RADEON_LDS_BYTES}`;
  throw badInput('too-much-shared-memory', message, { location: locationOf(module, definition) });
}
