/** What a run shows if ZLUDA's build of the original differs from splice's model of it. */
import { WRITTEN } from '../../emulator/machine/region.js';
import type { Diagnostic } from '../../support/errors.js';
import { compareBuffer } from '../compare/buffer-comparison.js';
import { describeTally, describeValues, type SideNames } from '../compare/describe.js';
import { tallyIfEqual } from '../compare/equal-pages.js';
import { memoryName, withReferenceNans } from '../compare/nans.js';
import { haveSameBytes, type Values } from '../compare/tally.js';
import type { BufferReport } from '../report.js';
import type { SideResult } from '../run/request.js';
import { hasFlag, wholeValues } from '../run/touched-pages.js';
import type { Input } from './inputs.js';
import { bufferTitle } from './problems.js';
import { inWholeBuffers } from './touched-parts.js';
import { variableOf } from './variable-of.js';

export interface AgainstZluda {
  readonly modelFault: Diagnostic;
  /** What ships, against ZLUDA's build. */
  readonly buffers: BufferReport[];
  readonly problems: Diagnostic[];
}

interface Results {
  readonly model: SideResult;
  readonly zluda: SideResult;
  readonly shipped: SideResult;
}

const ZLUDA = "ZLUDA's build of the original";

/** Undefined if the model is right, so that a port that equals it equals ZLUDA's build too. */
export function judgeAgainstZluda(
  input: Input,
  build: BufferReport['build'],
  { model, zluda, shipped }: Results,
): AgainstZluda | undefined {
  const storesAlike = input.launch.allocations.every((_, number) => {
    const areas = input.derived?.nanTypes.memory[memoryName(number)];
    return tallyIfEqual(zluda.memory[number], model.memory[number], areas);
  });
  if (storesAlike && areSame(variablesOf(model, zluda), variablesOf(model, model)))
    return undefined;

  const expected = memoriesOf(input, model, zluda);
  const ofModel = memoriesOf(input, model, model);
  if (areSame(expected, ofModel)) return undefined;
  const compareWith = (memories: readonly Memory[]): BufferReport[] => {
    const reports = memories.map(({ values, ...place }, index): BufferReport => {
      const areas =
        input.derived?.nanTypes.memory[memoryName(place.allocation ?? place.name ?? '')];
      const comparison = compareContents(expected[index].values, values, areas);
      return { ...place, build, againstZluda: true, ...comparison };
    });
    return inWholeBuffers(reports, input.parts);
  };
  const wrong = compareWith(ofModel).find(({ first }) => first);
  if (!wrong) return undefined;

  const buffers = compareWith(memoriesOf(input, model, shipped));
  const title = build === 'module' ? 'module.hsaco' : 'the release build';
  const hint = `A game runs ${ZLUDA}, so the port must equal that, even where the model does not.`;
  return {
    modelFault: {
      code: 'model-differs',
      message: `splice's model of ZLUDA is at fault here, and not the port: ${describe(wrong, 'the model')}`,
    },
    buffers,
    problems: buffers
      .filter(({ first }) => first)
      .map((buffer) => ({ code: 'zluda-mismatch', message: describe(buffer, title), hint })),
  };
}

interface Memory extends Pick<BufferReport, 'allocation' | 'name'> {
  readonly values: Values;
}

function areSame(first: readonly Memory[], second: readonly Memory[]): boolean {
  return first.every(({ values }, index) =>
    haveSameBytes(values.bytes, second[index].values.bytes),
  );
}

/** A side's buffers, then its variables. */
function memoriesOf({ launch }: Input, model: SideResult, side: SideResult): Memory[] {
  const buffers = launch.allocations.map((before, allocation) => ({
    allocation,
    name: before.name,
    values: wholeValues(side.memory[allocation], before),
  }));
  return [...buffers, ...variablesOf(model, side)];
}

/** A side's copies of the variables that the model wrote. */
function variablesOf(model: SideResult, side: SideResult): Memory[] {
  return model.variables
    .filter(({ region }) => hasFlag(model.memory[region], WRITTEN))
    .map(({ name, region }) => ({
      name,
      values: variableOf(side, name, model.memory[region].size),
    }));
}

/** LLVM may drop a store that changes nothing, so it does not count which side wrote a byte. */
function compareContents(
  expected: Values,
  actual: Values,
  nanAreas: Parameters<typeof withReferenceNans>[2],
): ReturnType<typeof compareBuffer> {
  const flags = expected.flags.map((flag, index) => flag | actual.flags[index]);
  const { bytes } = withReferenceNans(expected, actual, nanAreas);
  return compareBuffer({ bytes: expected.bytes, flags }, { bytes, flags });
}

function describe(buffer: BufferReport, side: string): string {
  const sides: SideNames = ['ZLUDA', side];
  const { first } = buffer;
  return [
    `${bufferTitle(buffer)}, ${side} against ${ZLUDA}: ${describeTally(buffer, 'bytes', sides)}`,
    ...(first ? [`first at byte ${first.offset}: ${describeValues(first, sides)}`] : []),
  ].join('\n');
}
