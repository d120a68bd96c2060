import type { PtxFunction, PtxModule } from '../../ptx/syntax/ast.js';
import { reachOf } from '../../emulator/ptx/layout/reach.js';

/** The variables that the host or another kernel must fill. Neither can reach into an override. */
export function unsharedVariables(module: PtxModule, entry: PtxFunction): string[] {
  return reachOf(entry)
    .variables.filter(({ space }) => space === 'global' || space === 'const')
    .filter(({ initializer }) => !initializer)
    .map(({ name }) => name);
}
