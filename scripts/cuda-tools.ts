import fs from 'node:fs';
import path from 'node:path';
import { cacheFolder } from '../support/cache.js';
import { foldersOnPath } from '../support/find-programs.js';

export type CudaTool = 'nvcc' | 'ptxas' | 'cuobjdump';

/** Where `npm run setup:cuda` puts conda-forge's CUDA compiler. */
export function managedCudaPrefix(): string {
  return path.join(cacheFolder(), 'cuda-13.0');
}

/** NVIDIA's tools regenerate the stand-ins and vet PTX in tests. splice itself never needs them. */
export function findCudaTool(tool: CudaTool): string | undefined {
  const setting = process.env.SPLICE_CUDA;
  const folders = setting
    ? [path.join(setting, 'bin'), setting]
    : [path.join(managedCudaPrefix(), 'bin'), ...foldersOnPath(tool)];
  return folders.map((folder) => path.join(folder, tool)).find((file) => fs.existsSync(file));
}
