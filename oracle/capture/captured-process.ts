/** Answers the hooked calls of one process, until it ends. */
import type { Socket } from 'node:net';
import { messageOf } from '../../support/errors.js';
import { Connection, ProgramEnded, type HookedCall } from './connection.js';
import { ImageObjects } from './image-objects.js';
import { readLaunchCall } from './launch-call.js';
import { LoadedCode } from './loaded-code.js';
import { ProgramDriver } from './program-driver.js';
import type { Recorder } from './recorder.js';

/** What cuStreamEndCapture returns when it ends a capture that has gone wrong. */
const CAPTURE_INVALIDATED = 901;

export class CapturedProcess {
  private readonly connection: Connection;
  private readonly driver: ProgramDriver;
  private readonly code: LoadedCode;
  private readonly imageObjects: ImageObjects;
  /** Streams whose work goes into a graph. To wait for the card meanwhile would spoil that graph. */
  private capturingStreams = 0;

  constructor(
    socket: Socket,
    private readonly recorder: Recorder,
  ) {
    this.connection = new Connection(socket);
    this.driver = new ProgramDriver(this.connection);
    this.code = new LoadedCode(this.connection);
    this.imageObjects = new ImageObjects(this.driver);
  }

  /** @param warn Hears of calls that could not be followed. The program goes on all the same. */
  async serve(warn: (message: string) => void): Promise<void> {
    for (;;) {
      const call = await this.connection.nextCall().catch(() => undefined);
      if (!call) return;
      try {
        await this.answer(call);
      } catch (error) {
        if (!(error instanceof ProgramEnded)) warn(`${call.name}: ${messageOf(error)}`);
      }
      this.connection.resume();
    }
  }

  private async answer(call: HookedCall): Promise<void> {
    const { name } = call;
    if (name.startsWith('cuLaunch')) return this.launch(call);
    if (name.startsWith('cuStream')) return this.followStreamCapture(name);
    if (name === 'cuGraphLaunch') return void this.recorder.graphLaunches++;
    if (name === 'nvrtcGetCUBIN') return this.recorder.ptxFinder.noteCompilation(this.driver, call);
    if (/^cu(Array|Tex|Surf)/.test(name)) return this.imageObjects.note(call);
    return this.code.note(call);
  }

  private async launch(hooked: HookedCall): Promise<void> {
    const { driver, imageObjects, recorder } = this;
    const call = await readLaunchCall(this.connection, hooked);
    const kernel = this.code.kernelOf(call.kernel);
    if (!kernel) {
      return recorder.passOver('(unknown)', call, 'the program did not look it up by its name');
    }
    if (this.capturingStreams > 0) {
      return recorder.passOver(kernel.name, call, 'a stream was being captured into a CUDA graph');
    }
    return recorder.offer({ driver, imageObjects, call, kernel });
  }

  private async followStreamCapture(name: string): Promise<void> {
    const status = await this.connection.proceed();
    if (name !== 'cuStreamEndCapture') {
      if (status === 0) this.capturingStreams++;
    } else if (status === 0 || status === CAPTURE_INVALIDATED) {
      this.capturingStreams = Math.max(0, this.capturingStreams - 1);
    }
  }
}
