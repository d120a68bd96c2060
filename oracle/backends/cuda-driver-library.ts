/** The CUDA driver API as NVIDIA's library and ZLUDA's both export it. */
import type { LibraryHandle } from 'koffi';
import { cannotRun, kernelFault, messageOf, type SpliceError } from '../../support/errors.js';
import { remembered } from '../../support/lazy.js';

export const NVIDIA_DRIVER_LIBRARY = process.platform === 'win32' ? 'nvcuda.dll' : 'libcuda.so.1';

/** A context, module, function, array or device address. */
export type Handle = bigint;

/** Structures and results travel as bytes behind a `pointer`. Handles are `u64`. */
const SIGNATURES = {
  cuInit: 'u32',
  cuGetErrorString: 'u32 pointer',
  cuDriverGetVersion: 'pointer',
  cuDeviceGet: 'pointer u32',
  cuDeviceGetName: 'pointer u32 u32',
  cuDeviceGetAttribute: 'pointer u32 u32',
  cuCtxCreate_v2: 'pointer u32 u32',
  cuCtxDestroy_v2: 'u64',
  cuCtxSynchronize: '',
  cuModuleLoadDataEx: 'pointer pointer u32 pointer pointer',
  cuModuleUnload: 'u64',
  cuModuleGetFunction: 'pointer u64 string',
  cuModuleGetGlobal_v2: 'pointer pointer u64 string',
  cuFuncSetAttribute: 'u64 u32 u32',
  cuLaunchKernel: 'u64 u32 u32 u32 u32 u32 u32 u32 u64 pointer pointer',
  cuMemAlloc_v2: 'pointer u64',
  cuMemFree_v2: 'u64',
  cuMemcpyHtoD_v2: 'u64 pointer u64',
  cuMemcpyDtoH_v2: 'pointer u64 u64',
  cuMemcpy2D_v2: 'pointer',
  cuArrayCreate_v2: 'pointer pointer',
  cuArray3DCreate_v2: 'pointer pointer',
  cuArrayDestroy: 'u64',
  cuTexObjectCreate: 'pointer pointer pointer pointer',
  cuTexObjectDestroy: 'u64',
  cuSurfObjectCreate: 'pointer pointer',
  cuSurfObjectDestroy: 'u64',
} as const;

export type DriverFunction = keyof typeof SIGNATURES;
type Argument = number | bigint | string | ArrayBufferView | null;
type Binding = (...args: Argument[]) => number;
type Koffi = typeof import('koffi');

const C_TYPES: Readonly<Record<string, string>> = {
  u32: 'uint32_t',
  u64: 'uint64_t',
  pointer: 'void *',
  string: 'const char *',
};

/** Illegal address, timeout, assertion, stack overflow, bad instruction or address, trap. */
const KERNEL_FAULTS = new Set([700, 702, 710, 714, 715, 716, 717, 718, 719]);

export class DriverLibrary {
  /** Bound on first use: ZLUDA lacks some functions that most launches do not need. */
  private readonly bindings = new Map<DriverFunction, Binding>();

  private constructor(
    readonly path: string,
    private readonly koffi: Koffi,
    private readonly handle: LibraryHandle,
  ) {}

  /** koffi is a native addon, so only those who ask for a card load it. */
  static async load(path: string): Promise<DriverLibrary> {
    try {
      const koffi = await import('koffi');
      return new DriverLibrary(path, koffi, koffi.load(path));
    } catch (error) {
      throw cannotRun('no-driver', `cannot load the CUDA driver ${path}: ${messageOf(error)}`, {
        hint: 'This backend needs a card and its driver. --backend cpu needs neither.',
      });
    }
  }

  /** Returns the `CUresult`. */
  attempt(name: DriverFunction, ...args: Argument[]): number {
    return remembered(this.bindings, name, () => this.bind(name))(...args);
  }

  call(name: DriverFunction, ...args: Argument[]): void {
    const status = this.attempt(name, ...args);
    if (status !== 0) throw this.failure(name, status);
  }

  /** For the functions whose first parameter receives a handle. */
  create(name: DriverFunction, ...args: Argument[]): Handle {
    const result = new BigUint64Array(1);
    this.call(name, result, ...args);
    return result[0];
  }

  /** For the functions whose first parameter receives an `int`. */
  query(name: DriverFunction, ...args: Argument[]): number {
    const result = new Int32Array(1);
    this.call(name, result, ...args);
    return result[0];
  }

  /** The CUDA version that the driver implements, such as `13.0`. It needs no card. */
  cudaVersion(): string {
    const version = this.query('cuDriverGetVersion');
    return `${Math.floor(version / 1000)}.${(version % 1000) / 10}`;
  }

  /** Valid for as long as the caller holds on to `bytes`. */
  addressOf(bytes: Uint8Array): bigint {
    return this.koffi.address(bytes);
  }

  describe(status: number): string {
    const text = new BigUint64Array(1);
    const known = this.attempt('cuGetErrorString', status, text) === 0 && text[0] !== 0n;
    const cause = known ? (this.koffi.decode(text, 'const char *') as string) : 'unknown error';
    return `${cause} (CUDA error ${status})`;
  }

  failure(name: DriverFunction, status: number): SpliceError {
    return KERNEL_FAULTS.has(status)
      ? kernelFault('card-fault', `the kernel failed on the card: ${this.describe(status)}`, {
          hint: '--backend cpu names the instruction and the thread.',
        })
      : cannotRun('driver-failed', `${name} failed: ${this.describe(status)}`);
  }

  private bind(name: DriverFunction): Binding {
    const parameters = SIGNATURES[name].split(' ').filter(Boolean);
    try {
      return this.handle.func(
        name,
        'int',
        parameters.map((type) => C_TYPES[type]),
      );
    } catch {
      throw cannotRun('driver-failed', `${this.path} does not have the function ${name}`);
    }
  }
}

export function textOfCString(bytes: Buffer): string {
  return bytes.toString().split('\0', 1)[0];
}
