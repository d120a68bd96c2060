/** The little of LLVM's IR syntax that splice reads. clang prints one definition to a line. */

export interface IrParameter {
  /** Such as `i32` or `ptr addrspace(1)`. */
  readonly type: string;
  /** `zeroext` or `signext`, which a caller must repeat. */
  readonly extension: string | undefined;
  /** The size of what a C++ reference refers to. */
  readonly referencedBytes: number | undefined;
}

export interface IrDefinition {
  readonly returnType: string;
  readonly parameters: readonly IrParameter[];
}

/** `name` is a C identifier. */
export function findFunction(
  ir: string,
  name: string,
  keyword = 'define',
): IrDefinition | undefined {
  const line = new RegExp(`^${keyword} (.*?)(<\\d+ x \\w+>|\\S+) @${name}\\((.*)$`, 'm').exec(ir);
  if (!line) return undefined;
  const [, beforeType, returnType, afterName] = line;
  if (/\b(internal|amdgpu_kernel)\b/.test(beforeType)) return undefined;
  return { returnType, parameters: splitParameters(afterName).map(readParameter) };
}

/** Splits at the commas before the list's closing bracket. */
function splitParameters(text: string): string[] {
  const parameters: string[] = [];
  let current = '';
  let depth = 0;
  for (const character of text) {
    if ('([{<'.includes(character)) depth++;
    if (')]}>'.includes(character)) depth--;
    if (depth < 0) break;
    if (depth === 0 && character === ',') {
      parameters.push(current);
      current = '';
    } else {
      current += character;
    }
  }
  return [...parameters, current].map((parameter) => parameter.trim()).filter(Boolean);
}

function readParameter(text: string): IrParameter {
  const referenced = /\bdereferenceable\((\d+)\)/.exec(text);
  return {
    type: /^(ptr addrspace\(\d+\)|\S+)/.exec(text)?.[0] ?? text,
    extension: /\b(zeroext|signext)\b/.exec(text)?.[0],
    referencedBytes: referenced ? Number(referenced[1]) : undefined,
  };
}

/** Collects the instructions of one function and names their results. */
export class IrBuilder {
  readonly lines: string[] = [];

  /** Adds an instruction that has no result. */
  add(instruction: string): void {
    this.lines.push(`  ${instruction}`);
  }

  /** Adds an instruction and returns the name of its result. */
  value(instruction: string): string {
    const name = `%v${this.lines.length}`;
    this.add(`${name} = ${instruction}`);
    return name;
  }
}

export function wordArrayType(words: number): string {
  return `[${words} x i32]`;
}
