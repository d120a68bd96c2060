import { cannotRun } from '../../support/errors.js';

export const LIBRARY_VARIABLE = 'SPLICE_ZLUDA_LIBRARY';

/** There is no default: ZLUDA's library has the name of NVIDIA's, which would be loaded instead. */
export function requireZludaLibrary(): string {
  const library = process.env[LIBRARY_VARIABLE];
  if (library) return library;
  throw cannotRun('no-driver', `--backend zluda needs ${LIBRARY_VARIABLE}`, {
    hint: "Set it to the CUDA library of a ZLUDA with d4r's patches. --backend cpu needs no card.",
  });
}
