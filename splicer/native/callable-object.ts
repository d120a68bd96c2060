import { ADAPTER_ATTRIBUTES } from './adapter.js';
import { hostAttributes, optimise, targetOptions, type BuildJob } from './backend.js';
import { generateObject, linkObject } from './generate-object.js';
import { placeShared } from './place-shared.js';

/** The adapters as machine code, out of line, for the emulated PTX to call. */
export interface CallableObject {
  readonly elf: Uint8Array;
  readonly sharedEnd: number;
  /** How much of the LDS before that end the port will not need on a card. */
  readonly sharedGap: number;
  /** Stack per lane. Out of line this holds the saved registers, so it says nothing of spills. */
  readonly privateBytes: number;
}

/** A pattern, since LLVM 23 put a hyphen in the name of the pass that lays out frames. */
const FRAME_REMARKS = '-pass-remarks-analysis=prolog-?epilog';

/** Room for realigning a frame. */
const FRAME_SLACK = 64;

/**
 * The release build has the callee's LDS right after the kernel's, and this one further on. So a port
 * that runs past the kernel's into its own fails, as it may with the order that ZLUDA's build picks.
 */
const SHARED_GAP = 256;

export async function buildCallableObject(
  prepared: string,
  { target, host, source }: Omit<BuildJob, 'signatures'>,
): Promise<CallableObject> {
  const standalone = prepared.replaceAll(
    `${ADAPTER_ATTRIBUTES} "denormal-fp-math"="dynamic,dynamic"`,
    hostAttributes(host),
  );
  const optimised = await optimise(standalone, target);
  const { ir, sharedEnd } = await placeShared(optimised, host.sharedBytes + SHARED_GAP, source);
  const args = [...targetOptions(target), FRAME_REMARKS];
  const { stdout: object, stderr: remarks } = await generateObject(ir, args, source);
  const sharedGap = sharedEnd > 0 ? SHARED_GAP : 0;
  return {
    elf: await linkObject(object, source),
    sharedEnd,
    sharedGap,
    privateBytes: stackBytes(remarks),
  };
}

/** No call chain without recursion is deeper than all frames together. */
function stackBytes(remarks: string): number {
  const frames = [...remarks.matchAll(/(\d+) stack bytes in function/g)];
  return frames.reduce((sum, [, bytes]) => sum + Number(bytes) + FRAME_SLACK, 0);
}
