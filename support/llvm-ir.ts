/** Where the text of IR differs between the LLVMs that splice takes. splice and ZLUDA write LLVM 22's. */

const FIRST_WITH_FPENV = 23;

const DENORMAL_ATTRIBUTE = / "denormal-fp-math(-f32)?"="([^"]*)"/g;
const LINE_WITH_DENORMALS = /^(?:define|declare|attributes) .*"denormal-fp-math.*$/gm;

/**
 * LLVM 23 replaced the two attributes for denormal modes by `denormal_fpenv`. It still reads the
 * old ones without a word, but ignores them, so a kernel that should flush would not.
 */
export function irForLlvm(major: number, ir: string): string {
  return major < FIRST_WITH_FPENV ? ir : ir.replace(LINE_WITH_DENORMALS, withFpenv);
}

function withFpenv(line: string): string {
  const attributes = [...line.matchAll(DENORMAL_ATTRIBUTE)];
  const [first] = attributes;
  // The mode for all types comes before that for f32.
  const modes = [
    ...attributes.flatMap(([, f32, mode]) => (f32 ? [] : fpenvMode(mode))),
    ...attributes.flatMap(([, f32, mode]) => (f32 ? `float: ${fpenvMode(mode)}` : [])),
  ];
  return line.replace(DENORMAL_ATTRIBUTE, (attribute) =>
    attribute === first[0] ? ` denormal_fpenv(${modes.join(', ')})` : '',
  );
}

/** `preserve-sign,ieee` becomes `preservesign|ieee`. */
function fpenvMode(mode: string): string {
  return mode.replaceAll('-', '').replace(',', '|');
}
