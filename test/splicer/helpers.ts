import { findEntry } from '../../ptx/syntax/functions.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { cutEdits } from '../../splicer/cut/cut-edits.js';
import { planCuts, type CutAt } from '../../splicer/cut/cut.js';
import { applyEdits } from '../../splicer/edits.js';
import { analyseKernel } from '../../splicer/kernel.js';
import { SpliceError } from '../../support/errors.js';

export function kernelOf(text: string) {
  const module = parsePtx(text, 'k.ptx');
  return analyseKernel(module, findEntry(module, 'k'));
}

/** A kernel around `body`, whose first line is line 10. */
export function wrap(body: string) {
  return `.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 out, .param .u32 n)
{
.reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<16>; .reg .f32 %f<4>; .reg .b64 %rd<4>;
.shared .align 4 .b8 tile[64];
ld.param.u64 %rd0, [out];
ld.global.u32 %r0, [%rd0];
${body.trim()}
ret;
}
`;
}

/** Cuts from the line marked `// <` to the one marked `// >`. One line may carry `// <>`. */
export function cutMarked(body: string, request: Partial<CutAt> = {}) {
  const text = wrap(body);
  const lines = text.split('\n');
  const firstLine = lines.findIndex((line) => /\/\/ <>?$/.test(line)) + 1;
  const lastLine = lines.findIndex((line) => /\/\/ <?>$/.test(line)) + 1;
  const kernel = kernelOf(text);
  const [cut] = planCuts(kernel, [{ callee: 'f', range: { firstLine, lastLine }, ...request }]);
  return { cut, spliced: applyEdits(text, cutEdits(kernel.module, [cut], [])) };
}

/** The status and one-line message of the error that `action` throws. */
export function failure(action: () => unknown) {
  try {
    action();
  } catch (error) {
    if (error instanceof SpliceError) return `${error.status} ${error.message}`;
    throw error;
  }
  return 'no error';
}
