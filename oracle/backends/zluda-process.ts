/**
 * Runs one side of a check on a Radeon, as a process of its own: ZLUDA reads its settings once,
 * from the environment, and reports overrides only on standard error.
 */
import { getOneMessage, sendMessage } from 'execa';
import { parsePtx } from '../../ptx/syntax/parse.js';
import type { Launch } from '../../emulator/machine/launch.js';
import type { TapLayout } from '../../splicer/taps/tap-table.js';
import { cannotRun, SpliceError, type Diagnostic, type ExitStatus } from '../../support/errors.js';
import { runWithTaps, type CardTaps } from './card-stages.js';
import { Card, runOnCard, withCard, type CardModule } from './cuda-driver.js';

export interface RadeonTask {
  readonly library: string;
  readonly file: string;
  readonly text: string;
  readonly launch: Launch;
  readonly taps: TapLayout | undefined;
  /** A variable that the module has only if our bitcode was linked into it. */
  readonly marker: string | undefined;
}

export interface RadeonRun {
  readonly card: string;
  readonly allocations: readonly Uint8Array[];
  readonly taps: CardTaps | undefined;
}

export type RadeonReply =
  RadeonRun | { readonly status: ExitStatus; readonly diagnostic: Diagnostic };

function run(card: Card, task: RadeonTask): RadeonRun {
  const { name } = card.description;
  if (!card.isZluda) {
    throw cannotRun('not-zluda', `this library is not ZLUDA's: its card is "${name}"`, {
      location: { file: task.library },
    });
  }
  const module = load(card, task);
  const taps = task.taps && runWithTaps(card, module, task.launch, task.taps);
  const allocations = taps?.allocations ?? runOnCard(card, module, task.launch);
  return { card: name, allocations, taps };
}

function load(card: Card, { text, file, marker, library }: RadeonTask): CardModule {
  const source = parsePtx(text, file);
  if (marker === undefined) return card.loadModule(source);
  try {
    const module = card.loadModule(source);
    module.setVariable(marker, new Uint8Array(1));
    return module;
  } catch (error) {
    if (!(error instanceof SpliceError)) throw error;
    throw cannotRun('bitcode-not-used', 'ZLUDA built no module that holds the native code', {
      location: { file: library },
      hint: `It needs d4r's patch 0004. \`splice build\` with d4r_emit explains other failures.\n${error.message}`,
    });
  }
}

async function reply(task: RadeonTask): Promise<RadeonReply> {
  try {
    return await withCard((card) => run(card, task), task.library);
  } catch (error) {
    if (!(error instanceof SpliceError)) throw error;
    return { status: error.status, diagnostic: error.diagnostic };
  }
}

await sendMessage(await reply((await getOneMessage()) as RadeonTask));
