import type { PtxModule } from '../../ptx/syntax/ast.js';
import { findEntry } from '../../ptx/syntax/functions.js';
import type { Launch } from '../../emulator/machine/launch.js';
import { pack } from '../../ptx/analysis/packing.js';
import { badInput, cannotRun, type SpliceError } from '../../support/errors.js';
import { textOfCString, type DriverLibrary, type Handle } from './cuda-driver-library.js';

const JIT_ERROR_LOG_BUFFER = 5;
const JIT_ERROR_LOG_BUFFER_SIZE = 6;
const LOG_BYTES = 16_384;
const ERROR_INVALID_PTX = 218;

const MAX_DYNAMIC_SHARED_ATTRIBUTE = 8;

/** A launch whose `args` already hold the card's addresses and handles. */
export type KernelCall = Pick<Launch, 'kernel' | 'grid' | 'block' | 'dynamicSharedBytes' | 'args'>;

/** A PTX module that the driver has compiled. */
export class CardModule {
  private readonly handle: Handle;

  constructor(
    private readonly driver: DriverLibrary,
    private readonly source: PtxModule,
  ) {
    const log = Buffer.alloc(LOG_BYTES);
    const options = Uint32Array.of(JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE);
    const values = BigUint64Array.of(driver.addressOf(log), BigInt(LOG_BYTES));
    const image = Buffer.from(`${source.text}\0`);
    const loaded = new BigUint64Array(1);
    const status = driver.attempt('cuModuleLoadDataEx', loaded, image, 2, options, values);
    if (status !== 0) throw this.rejection(status, textOfCString(log).trim());
    this.handle = loaded[0];
  }

  /** Writes the start of a `.global` or `.const` variable. */
  setVariable(name: string, value: Uint8Array): void {
    const [address, size] = [new BigUint64Array(1), new BigUint64Array(1)];
    const status = this.driver.attempt('cuModuleGetGlobal_v2', address, size, this.handle, name);
    if (status !== 0 || value.length > size[0]) {
      const message = `the module has no variable ${name} that holds ${value.length} bytes`;
      throw badInput('variable-not-found', message, { location: { file: this.source.file } });
    }
    this.driver.call('cuMemcpyHtoD_v2', address[0], value, value.length);
  }

  /** Returns when the kernel has finished. */
  launch({ kernel, grid, block, dynamicSharedBytes: shared, args }: KernelCall): void {
    const { driver } = this;
    // Stock ZLUDA refuses a packed argument block, so each parameter gets its own pointer.
    const offsets = this.parameterOffsets(kernel, args.length);
    const pointers = BigUint64Array.from(offsets, (offset) =>
      driver.addressOf(args.subarray(offset)),
    );
    const entry = driver.create('cuModuleGetFunction', this.handle, kernel);
    if (shared > 0) driver.call('cuFuncSetAttribute', entry, MAX_DYNAMIC_SHARED_ATTRIBUTE, shared);
    driver.call('cuLaunchKernel', entry, ...grid, ...block, shared, 0, pointers, null);
    driver.call('cuCtxSynchronize');
  }

  unload(): void {
    this.driver.attempt('cuModuleUnload', this.handle);
  }

  private parameterOffsets(kernel: string, available: number): number[] {
    const entry = findEntry(this.source, kernel);
    const { offsets, bytes } = pack(entry.parameters);
    if (bytes <= available) return [...offsets.values()];
    const message = `${kernel} takes ${bytes} bytes of parameters, but the launch has ${available}`;
    throw badInput('arguments-too-short', message, {
      location: { file: this.source.file, line: entry.firstLine },
    });
  }

  private rejection(status: number, log: string): SpliceError {
    const headline = `the driver cannot compile the module: ${this.driver.describe(status)}`;
    const message = log ? `${headline}\n${log}` : headline;
    const line = /\bline (\d+)/.exec(log)?.[1];
    const location = { file: this.source.file, ...(line && { line: Number(line) }) };
    const failure = status === ERROR_INVALID_PTX ? badInput : cannotRun;
    return failure('module-rejected', message, { location });
  }
}
