/** Follows a process's modules and libraries, to tell which kernel a launch's handle stands for. */
import { readInput } from '../../support/files.js';
import type { Connection, HookedCall } from './connection.js';
import { describeImage, readImageBytes, type ModuleImage } from './module-image.js';

export interface LoadedModule {
  readonly handle: bigint;
  readonly isLibrary: boolean;
  readonly image: ModuleImage;
  /** If the driver was given its path. */
  readonly file?: string;
}

export interface LoadedKernel {
  readonly name: string;
  readonly module: LoadedModule;
}

const NO_PTX: ModuleImage = { ptx: [] };

/** The driver reuses a handle only after an unload, so the latest meaning of each is the right one. */
export class LoadedCode {
  private readonly modules = new Map<bigint, LoadedModule>();
  private readonly kernels = new Map<bigint, LoadedKernel | undefined>();

  constructor(private readonly connection: Connection) {}

  kernelOf(handle: bigint): LoadedKernel | undefined {
    return this.kernels.get(handle);
  }

  /** Each of these calls has returned a handle through its first argument. */
  async note({ name, args: [result, source, kernelName] }: HookedCall): Promise<void> {
    const { connection } = this;
    const handle = await connection.readWord(result);
    const isLibrary = name.startsWith('cuLibrary');
    switch (name) {
      case 'cuModuleGetFunction':
      case 'cuLibraryGetKernel': {
        const module = this.moduleOf(source, isLibrary);
        this.kernels.set(handle, { name: await this.readText(kernelName), module });
        break;
      }
      case 'cuKernelGetFunction':
        this.kernels.set(handle, this.kernels.get(source));
        break;
      case 'cuLibraryGetModule':
        this.modules.set(handle, this.moduleOf(source, true));
        break;
      default: {
        // If the image cannot be read, the handle must not keep an earlier meaning.
        this.modules.delete(handle);
        const isFile = name === 'cuModuleLoad' || name === 'cuLibraryLoadFromFile';
        const file = isFile ? connection.resolve(await this.readText(source)) : undefined;
        const bytes = file ? readInput(file) : await readImageBytes(connection, source);
        this.modules.set(handle, { handle, isLibrary, image: describeImage(bytes), file });
      }
    }
  }

  /** Runtimes before CUDA 12 load modules through a private table, which has no hook. */
  private moduleOf(handle: bigint, isLibrary: boolean): LoadedModule {
    return this.modules.get(handle) ?? { handle, isLibrary, image: NO_PTX };
  }

  private async readText(address: bigint): Promise<string> {
    return (await this.connection.readString(address)).toString();
  }
}
