import { alignUp } from '../../emulator/machine/block.js';
import { badInput } from '../../support/errors.js';
import { runCached } from '../../support/llvm-cache.js';

const SHARED_VARIABLE =
  /^(?<name>@\S+) = .*addrspace\(3\) global (?<type>.+?)(?: undef| poison)?(?:, comdat(?:\(.*?\))?)?, align (?<alignment>\d+).*$/gm;

export interface PlacedShared {
  readonly ir: string;
  /** Where the last variable ends, or 0 if there is none. */
  readonly sharedEnd: number;
}

/**
 * Gives the callee's own shared variables fixed addresses after the kernel's. When ZLUDA builds
 * the two together LLVM does this, but a function compiled alone has no kernel to lay them out.
 */
export async function placeShared(
  ir: string,
  kernelBytes: number,
  source: string,
): Promise<PlacedShared> {
  const variables = [...ir.matchAll(SHARED_VARIABLE)].map((match) => ({
    line: match[0],
    type: match.groups?.type ?? '',
    alignment: Number(match.groups?.alignment),
  }));
  if (variables.length === 0) return { ir, sharedEnd: 0 };
  if (variables.some(({ line }) => line.includes('= external '))) {
    throw badInput('native-dynamic-shared', 'a callee cannot declare extern __shared__ memory', {
      location: { file: source },
      hint: "Pass the kernel's own array with sharedBase().",
    });
  }

  const sizes = await sizesOf(
    variables.map(({ type }) => type),
    ir,
  );
  let placed = ir;
  let end = kernelBytes;
  variables.forEach(({ line, alignment }, index) => {
    const address = alignUp(end, alignment);
    end = address + sizes[index];
    const fixed = `${line}, !absolute_symbol !{i32 ${address}, i32 ${address + 1}}`;
    placed = placed.replace(line, () => fixed);
  });
  return { ir: placed, sharedEnd: end };
}

/** Asks LLVM, by folding the address of element 1 of a null array. */
async function sizesOf(types: readonly string[], ir: string): Promise<number[]> {
  const context = ir.match(/^(target datalayout|%.* = type) .*$/gm) ?? [];
  const functions = types.map(
    (type, index) =>
      `define i64 @size${index}() {\n%end = getelementptr ${type}, ptr null, i32 1\n` +
      '%size = ptrtoint ptr %end to i64\nret i64 %size\n}',
  );
  const module = [...context, ...functions].join('\n');
  const folded = await runCached('opt', ['-passes=instcombine', '-S'], { input: module });
  return [...folded.stdout.toString().matchAll(/ret i64 (\d+)/g)].map(([, size]) => Number(size));
}
