/** How a translated kernel calls a cut. C++ cannot spell the adapter's type, so it passes two arrays. */
import { adapterReturnType, packWords } from './adapter.js';
import { argumentWords, resultWords, type CallSignature } from './call-signature.js';
import { IrBuilder, wordArrayType } from './ir-text.js';

export function wrapperName(callee: string): string {
  return `${callee}.words`;
}

export function wordsWrapper(signature: CallSignature): string {
  const ir = new IrBuilder();
  const wordAt = (array: string, word: number): string =>
    ir.value(`getelementptr i32, ptr ${array}, i32 ${word}`);
  const inputs = Array.from({ length: argumentWords(signature) }, (_, word) =>
    ir.value(`load i32, ptr ${wordAt('%arguments', word)}`),
  );
  const operand =
    inputs.length > 0 ? `${wordArrayType(inputs.length)} ${packWords(ir, inputs)}` : '';
  const returned = adapterReturnType(signature);
  const call = `call ${returned} @${signature.callee}(${operand})`;
  if (returned === 'void') {
    ir.add(call);
  } else {
    const results = ir.value(call);
    for (let word = 0; word < resultWords(signature); word++) {
      const result = ir.value(`extractvalue ${returned} ${results}, ${word}`);
      ir.add(`store i32 ${result}, ptr ${wordAt('%results', word)}`);
    }
  }
  ir.add('ret void');

  const head = `define hidden void @${wrapperName(signature.callee)}(ptr %arguments, ptr %results)`;
  const attributes = 'alwaysinline convergent nounwind "denormal-fp-math"="dynamic,dynamic"';
  return [`${head} ${attributes} {`, ...ir.lines, '}'].join('\n');
}
