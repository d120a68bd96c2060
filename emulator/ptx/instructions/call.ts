// https://docs.nvidia.com/cuda/parallel-thread-execution/#control-flow-instructions-call
import type { Operand, PtxFunction, Variable } from '../../../ptx/syntax/ast.js';
import { callParts } from '../../../ptx/syntax/operands.js';
import type { Decoder } from '../decode/decoder.js';
import { LANES, readAddress } from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import type { CallSite } from '../run/frames.js';
import { actualValue, formalValue, type CallValue } from './call-values.js';
import { forEachValue } from './control.js';
import { externalCall } from './external-call.js';

function actualValues(
  op: Decoder,
  operands: readonly Operand[],
  formals: readonly Variable[],
  what: string,
): CallValue[] {
  if (operands.length !== formals.length) {
    throw op.malformed(`has ${operands.length} ${what} where the function has ${formals.length}`);
  }
  return operands.map((operand, index) => actualValue(op, operand, formals[index]));
}

function callTo(op: Decoder, callee: PtxFunction): Operation {
  const parts = callParts(op.instruction);
  const args = actualValues(op, parts.arguments, callee.parameters, 'arguments');
  const results = actualValues(op, parts.results, callee.returns, 'results');
  if (!callee.body) return externalCall(op, callee, args, results);
  if (callee.kind === 'entry') throw op.notModelled(`a call to the kernel ${callee.name}`);

  const code = op.code.entry.codeOf(callee);
  const parameters = callee.parameters.map((formal) => formalValue(op, code, formal));
  const returns = callee.returns.map((formal) => formalValue(op, code, formal));
  const longest = Math.max(0, ...[...args, ...results].map(({ words }) => words));
  const buffer = new Int32Array(longest * LANES);

  const passResults: CallSite['passResults'] = (warp, frame, caller, lanes) =>
    returns.forEach((value, index) => {
      value.read(warp, frame, lanes, buffer);
      results[index].write(warp, caller, lanes, buffer);
    });
  return (warp, lanes) => {
    const frame = warp.call(lanes, code, passResults);
    args.forEach((value, index) => {
      value.read(warp, warp.frame, lanes, buffer);
      parameters[index].write(warp, frame, lanes, buffer);
    });
  };
}

function indirectCall(op: Decoder, pointer: Operand): Operation {
  const addresses = op.source(pointer, 'u64');
  const calls = new Map<PtxFunction, Operation>();
  return (warp, lanes) => {
    const at = warp.at(addresses);
    forEachValue(
      lanes,
      (lane) => readAddress(at + lane),
      (address, group) => {
        const callee = warp.kernel.functionAt(address);
        if (!callee)
          throw warp.fault('bad-call', `calls 0x${address.toString(16)}, which is no function`);
        if (!callee.body) throw op.notModelled(`an indirect call to the external ${callee.name}`);
        const call = calls.get(callee) ?? callTo(op, callee);
        calls.set(callee, call);
        call(warp, group);
      },
    );
  };
}

function call(op: Decoder): Operation {
  // The last operand of an indirect call lists what it may reach. The pointer says which it does.
  op.instruction.operands.forEach((_, index) => op.operand(index));
  const { callee } = callParts(op.instruction);
  if (callee?.kind === 'register') return indirectCall(op, callee);
  if (callee?.kind !== 'symbol' || callee.symbol.kind === 'variable') {
    throw op.malformed('names no function');
  }
  return callTo(op, callee.symbol);
}

export const CALL_EXECUTIONS = { call: define(call) } satisfies Executions;
