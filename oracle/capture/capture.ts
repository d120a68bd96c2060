/** Runs a program with the interposer preloaded, and serves each of its processes that uses CUDA. */
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { openCorpus } from '../../corpus/open.js';
import { cannotRun, messageOf } from '../../support/errors.js';
import { withTemporaryFolder } from '../../support/temporary-folder.js';
import { CaptureFolder } from './capture-folder.js';
import { CapturedProcess } from './captured-process.js';
import { buildInterposer } from './interposer.js';
import { Recorder, type RecorderOptions } from './recorder.js';
import { runProgram, type Ending } from './run-program.js';
import { writeSummary, type CaptureSummary } from './summary.js';

const MAX_SOCKET_PATH_BYTES = 107;

export interface CaptureOptions extends RecorderOptions {
  readonly out: string;
  readonly maxBytes: number;
}

export interface Capture extends CaptureSummary {
  readonly ending: Ending;
  readonly usedBytes: number;
  readonly warnings: readonly string[];
}

export async function capture(
  command: readonly string[],
  options: CaptureOptions,
): Promise<Capture> {
  if (process.platform !== 'linux') throw cannotRun('not-linux', 'capture works only on Linux');
  // A bad corpus is better refused now than after the program has run.
  if (options.corpus !== undefined) await openCorpus(options.corpus);
  const interposer = await buildInterposer();
  const folder = new CaptureFolder(options.out, options.maxBytes);
  const recorder = new Recorder(folder, options);
  const warnings = new Set<string>();

  // Only its owner can enter a temporary folder, and so reach the socket.
  const ending = await withTemporaryFolder(async (temporary) => {
    const library = path.join(temporary, 'interposer.so');
    const socket = path.join(temporary, 'socket');
    checkPaths(library, socket);
    fs.writeFileSync(library, interposer);
    const stopServing = await serve(socket, recorder, (message) => warnings.add(message));
    try {
      return await runProgram(command, environmentFor(library, socket));
    } finally {
      await stopServing();
    }
  });
  const summary = recorder.summary();
  try {
    if (summary.kernels.length > 0) writeSummary(options.out, summary);
  } catch (error) {
    // The exit status is the program's, even on a full disk.
    warnings.add(messageOf(error));
  }
  return { ...summary, ending, usedBytes: folder.usedBytes, warnings: [...warnings] };
}

function checkPaths(library: string, socket: string): void {
  if (!/[\s:]/.test(library) && Buffer.byteLength(socket) <= MAX_SOCKET_PATH_BYTES) return;
  throw cannotRun('bad-temporary-folder', `a library cannot be preloaded from ${library}`, {
    hint: 'Set TMPDIR to a short path without blanks or colons.',
  });
}

function environmentFor(library: string, socket: string): NodeJS.ProcessEnv {
  return {
    // CuPy's cache on disk holds only cubins. Without it, CuPy compiles where we see the PTX.
    CUPY_CACHE_IN_MEMORY: '1',
    ...process.env,
    LD_PRELOAD: [library, process.env.LD_PRELOAD].filter(Boolean).join(':'),
    SPLICE_CAPTURE_SOCKET: socket,
  };
}

/** Returns a function that stops it. Processes that are still running then go on unrecorded. */
async function serve(
  file: string,
  recorder: Recorder,
  warn: (message: string) => void,
): Promise<() => Promise<void>> {
  const served = new Map<net.Socket, Promise<unknown>>();
  const server = net.createServer((socket) => {
    const done = new CapturedProcess(socket, recorder).serve(warn);
    served.set(
      socket,
      done.then(() => served.delete(socket)),
    );
  });
  await once(server.listen(file), 'listening');
  return async () => {
    server.close();
    for (const socket of served.keys()) socket.destroy();
    await Promise.all(served.values());
  };
}
