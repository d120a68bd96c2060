import type { PtxFunction, Variable } from '../../../ptx/syntax/ast.js';
import type { AddressSpace } from '../../machine/wave-memory.js';
import type { FunctionCode } from '../run/function-code.js';
import type { Warp } from '../run/warp.js';

export interface SymbolPlace {
  readonly space: AddressSpace;
  /** Within that space. It can depend on the launch and on the depth of the call. */
  readonly address: (warp: Warp) => number;
}

export function placeOf(code: FunctionCode, symbol: Variable | PtxFunction): SymbolPlace {
  const privateOffset = symbol.kind === 'variable' ? code.stack.offsets.get(symbol) : undefined;
  if (privateOffset !== undefined) {
    return { space: 'private', address: (warp) => warp.frame.stackOffset + privateOffset };
  }
  const isShared = symbol.kind === 'variable' && symbol.space === 'shared';
  return {
    space: isShared ? 'shared' : 'global',
    address: (warp) => warp.kernel.addressOf(symbol),
  };
}
