import fs from 'node:fs';
import path from 'node:path';
import { keepingInterrupts } from '../../support/interrupts.js';
import { throwIfMachineFailed } from '../../support/programs.js';
import { withTemporaryFolder } from '../../support/temporary-folder.js';
import type { ZludaRoute } from './find-compiler.js';
import { MODULE_FILE, type ZludaJob } from './job.js';
import { environmentWith, EXTRA_BITCODE_VARIABLE, zludaSettings } from './settings.js';

/** What a compiler left behind. Each file is there only if it got that far. */
export interface CompilerRun {
  readonly failed: boolean;
  readonly stderr: string;
  /** The PTX alone, as IR. */
  readonly translated: string | undefined;
  /** With ZLUDA's support libraries. Only `zoc`'s is read. */
  readonly linked: string | undefined;
  readonly optimised: string | undefined;
  readonly codeObject: Uint8Array | undefined;
}

const TIME_LIMIT_MS = 60 * 60_000;
const PTX_FILE = 'kernel.ptx';
const BITCODE_FILE = 'native.bc';
const LINKED_FILE = 'kernel.linked.ll';
const OUTPUTS = 'out';

const ARGUMENTS: Readonly<Record<ZludaRoute, (processor: string) => string[]>> = {
  hook: (processor) => [PTX_FILE, OUTPUTS, processor],
  stock: (processor) => ['--output-dir', OUTPUTS, '--arch', processor, PTX_FILE],
};

/**
 * Always in a new folder: neither compiler clears old files, which would pass for this run's.
 * zoc is stopped once it has linked its IR, unless `toEnd` is set.
 */
export function runCompiler(
  { plan, target, compiler, module, bitcode, deadline }: ZludaJob,
  { text = module.text, processor = target.processor, toEnd = false } = {},
): Promise<CompilerRun> {
  return withTemporaryFolder(async (cwd) => {
    const { route, program } = compiler;
    fs.writeFileSync(path.join(cwd, PTX_FILE), text);
    if (bitcode) fs.writeFileSync(path.join(cwd, BITCODE_FILE), bitcode);
    fs.mkdirSync(path.join(cwd, OUTPUTS));
    const hookSettings = {
      ...zludaSettings(plan.recipe, target),
      [EXTRA_BITCODE_VARIABLE]: bitcode && path.join(cwd, BITCODE_FILE),
    };
    const { execa } = await import('execa');
    const subprocess = execa(program, ARGUMENTS[route](processor), {
      cwd,
      env: environmentWith(route === 'hook' ? hookSettings : {}),
      extendEnv: false,
      stdin: 'ignore',
      timeout: TIME_LIMIT_MS,
      cancelSignal: deadline,
      reject: false,
    });
    // From here on zoc only works towards a link that must fail, since it lacks our functions.
    subprocess.stdout?.on('data', (chunk: Buffer) => {
      if (route === 'stock' && !toEnd && chunk.includes(LINKED_FILE)) subprocess.kill();
    });
    const result = await keepingInterrupts(() => subprocess);
    deadline?.throwIfAborted();
    const { failed, stderr, shortMessage } = result;
    if (!subprocess.killed) throwIfMachineFailed(program, result, stderr);

    const read = (name: string): Buffer | undefined => {
      const file = path.join(cwd, OUTPUTS, name);
      return fs.existsSync(file) ? fs.readFileSync(file) : undefined;
    };
    const isHook = route === 'hook';
    return {
      failed,
      stderr: stderr || (shortMessage ?? ''),
      translated: read(isHook ? 'ptx.ll' : 'kernel.ll')?.toString(),
      linked: read(LINKED_FILE)?.toString(),
      optimised: read('opt.ll')?.toString(),
      codeObject: isHook || toEnd ? read(isHook ? MODULE_FILE : 'kernel.elf') : undefined,
    };
  });
}
