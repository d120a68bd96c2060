import type { PtxFunction } from '../../../ptx/syntax/ast.js';
import { badInput } from '../../../support/errors.js';
import { remembered } from '../../../support/lazy.js';
import { alignUp } from '../../machine/block.js';
import type { ExternalFunction } from '../../machine/kernel.js';
import type { Decoder } from '../decode/decoder.js';
import { LANES } from '../decode/slots.js';
import type { Operation } from '../decode/execution.js';
import type { Warp } from '../run/warp.js';
import type { CallValue } from './call-values.js';
import { NOTHING } from './memory.js';

/** The functions that the driver supplies. A replay has nowhere to print to. */
const SYSTEM_CALLS = new Map<string, Operation>([
  ['vprintf', NOTHING],
  [
    '__assertfail',
    (warp) => {
      throw warp.fault('trap', 'fails an assertion');
    },
  ],
]);

function checkSignature(
  op: Decoder,
  name: string,
  { argumentWords, resultWords }: ExternalFunction,
  args: readonly CallValue[],
  results: readonly CallValue[],
): void {
  if (args.length > 1 || results.length > 1) {
    throw op.notModelled(`a call to ${name} with more than one array each way`);
  }
  const [passed, returned] = [args.at(0)?.words ?? 0, results.at(0)?.words ?? 0];
  if (passed === argumentWords && returned === resultWords) return;
  const message =
    `${name} is declared to take ${passed} words and return ${returned}, ` +
    `but its machine code takes ${argumentWords} and returns ${resultWords}`;
  throw badInput('external-signature', message, { location: op.location });
}

/** A call to a function that the module only declares. */
export function externalCall(
  op: Decoder,
  { name }: PtxFunction,
  args: readonly CallValue[],
  results: readonly CallValue[],
): Operation {
  const external = op.code.entry.options.externals?.get(name);
  if (!external) {
    const systemCall = SYSTEM_CALLS.get(name);
    if (systemCall) return systemCall;
    throw op.notModelled(`the external function ${name}`);
  }
  checkSignature(op, name, external, args, results);

  const newWords = (): [ofArguments: Int32Array, ofResults: Int32Array] => [
    new Int32Array(external.argumentWords * LANES),
    new Int32Array(external.resultWords * LANES),
  ];
  // A warp makes one call at a time, and large arrays are slow to allocate.
  const wordsByWarp = new WeakMap<Warp, ReturnType<typeof newWords>>();

  return (warp, lanes) => {
    const { frame } = warp;
    const callee = warp.calleeFor(name);
    warp.context.block.calledFunctions.add(name);
    const [argumentWords, resultWords] = remembered(wordsByWarp, warp, newWords);
    resultWords.fill(warp.context.device.poison);
    args.at(0)?.read(warp, frame, lanes, argumentWords);
    callee.start({ lanes, argumentWords, resultWords, stackOffset: alignUp(frame.stackEnd, 16) });
    warp.handOver({
      run() {
        const state = callee.run();
        if (state === 'finished') results.at(0)?.write(warp, frame, lanes, resultWords);
        return state;
      },
      location: () => callee.location(),
    });
  };
}
