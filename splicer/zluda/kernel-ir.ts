/** Reads and sets the attributes of a kernel in the IR that ZLUDA prints. */

/** Far above the numbers that LLVM hands out. */
const OWN_GROUP = 1_000_000;

function escaped(name: string): string {
  return name.replace(/[.$]/g, '\\$&');
}

/** Matches `@name(`. LLVM quotes a name that holds `$`. */
export function functionPattern(name: string): string {
  return `@"?${escaped(name)}"?\\(`;
}

function kernelHead(name: string): RegExp {
  return new RegExp(`^(define .*amdgpu_kernel .*${functionPattern(name)}.*) #(\\d+)`, 'm');
}

/** Undefined if the IR does not define that kernel. */
export function kernelAttributes(ir: string, name: string): string | undefined {
  const group = kernelHead(name).exec(ir)?.[2];
  if (group === undefined) return undefined;
  return new RegExp(`^attributes #${group} = \\{(.*)\\}`, 'm').exec(ir)?.[1];
}

export function attributeValue(attributes: string, key: string): string | undefined {
  return new RegExp(`"${key}"="([^"]*)"`).exec(attributes)?.[1];
}

/** Other functions may share the kernel's attribute group, so the kernel gets a copy. */
export function withKernelAttributes(
  ir: string,
  name: string,
  settings: Readonly<Record<string, string>>,
): string {
  let attributes = kernelAttributes(ir, name) ?? '';
  for (const [key, value] of Object.entries(settings)) {
    attributes = `${attributes.replace(new RegExp(`"${key}"="[^"]*"`), '')} "${key}"="${value}"`;
  }
  const regrouped = ir.replace(kernelHead(name), (_, head: string) => `${head} #${OWN_GROUP}`);
  return `${regrouped}\nattributes #${OWN_GROUP} = { ${attributes} }\n`;
}
