import fs from 'node:fs';
import path from 'node:path';
import { requireLlvm } from '../../support/llvm.js';
import { temporaryProject } from './cli.js';

const TOOLS = ['clang', 'opt', 'llc', 'llvm-link', 'ld.lld', 'llvm-objdump'];

/** A folder for SPLICE_LLVM with links to the real tools, and shell scripts in place of some. */
export async function llvmWith(scripts: Record<string, string> = {}) {
  const real = (await requireLlvm()).folder;
  const folder = temporaryProject();
  for (const tool of TOOLS) {
    const file = path.join(folder, tool);
    if (tool in scripts) fs.writeFileSync(file, `#!/bin/sh\n${scripts[tool]}\n`, { mode: 0o755 });
    else fs.symlinkSync(path.join(real, tool), file);
  }
  return folder;
}
