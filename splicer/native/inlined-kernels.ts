/**
 * The release build runs inlined: each callee goes into a kernel that does nothing but call its
 * adapter. emulator/rdna/costs/inlined-function.ts hands those kernels their arguments.
 */
import { HAND_OVER_STRIDE, returnedWord } from '../../emulator/rdna/costs/inlined-function.js';
import { adapterReturnType, packWords } from './adapter.js';
import { hostAttributes, type HostKernel } from './backend.js';
import { resultWords, type CallSignature } from './call-signature.js';
import { IrBuilder, wordArrayType } from './ir-text.js';
import { subprogram } from './prepare-ir.js';

/** Marks the place of the attribute that says how much LDS there is, once that is known. */
export const LDS_SIZE_MARK = '"splice-lds-size"';

/** Above the numbers of clang's metadata and of the adapters'. */
const FIRST_METADATA_ID = 1_500_000_000;
/** The hint that tells the hand-over from the callee's own use of scratch memory. */
const HAND_OVER = 'align 4, !nontemporal !{i32 1}';

export function inlinedKernelName(callee: string): string {
  return `${callee}.inlined`;
}

export function uniformWords(signature: CallSignature): boolean[] {
  return signature.arguments.flatMap(({ words, uniform }) => Array<boolean>(words).fill(uniform));
}

export function withInlinedKernels(
  prepared: string,
  signatures: readonly CallSignature[],
  host: HostKernel,
): string {
  const kernels = signatures.flatMap((signature, index) => {
    const scope = `!${FIRST_METADATA_ID + index}`;
    return [
      inlinedKernel(signature, host, scope),
      subprogram(scope, inlinedKernelName(signature.callee), prepared),
    ];
  });
  return [prepared.replace(/^define hidden /gm, 'define internal '), ...kernels, ''].join('\n');
}

function inlinedKernel(signature: CallSignature, host: HostKernel, scope: string): string {
  const ir = new IrBuilder();
  const inArea = (word: number): string => {
    const offset = HAND_OVER_STRIDE * word;
    const address = ir.value(
      `getelementptr inbounds nuw i8, ptr addrspace(5) %area, i32 ${offset}`,
    );
    return `ptr addrspace(5) ${address}, ${HAND_OVER}`;
  };
  const parameters = ['ptr addrspace(5) %area'];
  const inputs = uniformWords(signature).map((isUniform, word) => {
    if (!isUniform) return ir.value(`load i32, ${inArea(word)}`);
    parameters.push(`i32 %constant${word}`);
    return `%constant${word}`;
  });

  const operand = inputs.length ? `${wordArrayType(inputs.length)} ${packWords(ir, inputs)}` : '';
  const returned = adapterReturnType(signature);
  const call = `call ${returned} @${signature.callee}(${operand}), !dbg !DILocation(line: 1, scope: ${scope})`;
  if (returned === 'void') {
    ir.add(call);
  } else {
    const results = ir.value(call);
    for (let word = 0; word < resultWords(signature); word++) {
      const result = ir.value(`extractvalue ${returned} ${results}, ${word}`);
      ir.add(`store i32 ${result}, ${inArea(word)}`);
    }
  }
  ir.add(`store i32 1, ${inArea(returnedWord(inputs.length, resultWords(signature)))}`);
  ir.add('ret void');

  const head = `define amdgpu_kernel void @${inlinedKernelName(signature.callee)}(${parameters.join(', ')})`;
  return [
    `${head} ${hostAttributes(host)} ${LDS_SIZE_MARK} !dbg ${scope} {`,
    ...ir.lines,
    '}',
  ].join('\n');
}
