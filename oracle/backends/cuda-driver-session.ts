import type { PtxModule } from '../../ptx/syntax/ast.js';
import type { Image } from '../../emulator/machine/launch.js';
import { cannotRun } from '../../support/errors.js';
import { CardImage } from './cuda-driver-image.js';
import {
  DriverLibrary,
  NVIDIA_DRIVER_LIBRARY,
  textOfCString,
  type Handle,
} from './cuda-driver-library.js';
import { CardModule } from './cuda-driver-module.js';

const COMPUTE_CAPABILITY_MAJOR = 75;
const COMPUTE_CAPABILITY_MINOR = 76;
const MAX_NAME_BYTES = 256;

export interface CardDescription {
  readonly name: string;
  /** Such as `sm_90`. */
  readonly architecture: string;
  /** The CUDA version that the driver implements, such as `13.0`. */
  readonly cudaVersion: string;
}

/** A piece of the card's global memory. */
export class CardBuffer {
  readonly address: bigint;

  constructor(
    private readonly driver: DriverLibrary,
    readonly size: number,
  ) {
    // The driver refuses a size of 0.
    this.address = driver.create('cuMemAlloc_v2', Math.max(size, 1));
  }

  upload(bytes: Uint8Array): void {
    if (bytes.length > 0) this.driver.call('cuMemcpyHtoD_v2', this.address, bytes, bytes.length);
  }

  download(): Uint8Array {
    const bytes = new Uint8Array(this.size);
    if (this.size > 0) this.driver.call('cuMemcpyDtoH_v2', bytes, this.address, this.size);
    return bytes;
  }

  free(): void {
    this.driver.attempt('cuMemFree_v2', this.address);
  }
}

/**
 * A context on the first visible card. Keep one open at a time; `close` frees all that it made.
 * After a kernel's fault the driver refuses all further work in the process.
 */
export class Card {
  readonly description: CardDescription;
  private readonly context: Handle;

  private constructor(private readonly driver: DriverLibrary) {
    const device = driver.query('cuDeviceGet', 0);
    this.description = describeCard(driver, device);
    this.context = driver.create('cuCtxCreate_v2', 0, device);
  }

  /** @param library NVIDIA's driver, or ZLUDA's library in its place. */
  static async open(library: string = NVIDIA_DRIVER_LIBRARY): Promise<Card> {
    const driver = await DriverLibrary.load(library);
    const status = driver.attempt('cuInit', 0);
    if (status === 0) return new Card(driver);
    throw cannotRun('no-card', `${library} found no card to use: ${driver.describe(status)}`, {
      hint: '--backend cpu needs no card.',
    });
  }

  get isZluda(): boolean {
    return this.description.name.includes('ZLUDA');
  }

  loadModule(module: PtxModule): CardModule {
    return new CardModule(this.driver, module);
  }

  /** The contents are undefined until they are uploaded. */
  allocate(size: number): CardBuffer {
    return new CardBuffer(this.driver, size);
  }

  allocateImage(image: Image): CardImage {
    return new CardImage(this.driver, image, this.isZluda);
  }

  close(): void {
    this.driver.attempt('cuCtxDestroy_v2', this.context);
  }
}

function describeCard(driver: DriverLibrary, device: number): CardDescription {
  const name = Buffer.alloc(MAX_NAME_BYTES);
  driver.call('cuDeviceGetName', name, name.length, device);
  const major = driver.query('cuDeviceGetAttribute', COMPUTE_CAPABILITY_MAJOR, device);
  const minor = driver.query('cuDeviceGetAttribute', COMPUTE_CAPABILITY_MINOR, device);
  return {
    name: textOfCString(name),
    architecture: `sm_${major}${minor}`,
    cudaVersion: driver.cudaVersion(),
  };
}
