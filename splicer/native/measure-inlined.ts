import { cannotRun } from '../../support/errors.js';
import type { Target } from '../../support/target.js';
import { adapterReturnType, packWords } from './adapter.js';
import { hostAttributes, optimise, targetOptions, type HostKernel } from './backend.js';
import { resultWords, type CallSignature } from './call-signature.js';
import { IrBuilder, wordArrayType } from './ir-text.js';
import { runCached } from './run-cached.js';

/** What the callees need once they are inlined, as ZLUDA inlines them. Counts, not timings. */
export interface InlinedResources {
  readonly vgprs: number;
  readonly sgprs: number;
  /** Per lane. */
  readonly scratchBytes: number;
  /** The callees' own, beside the kernel's. */
  readonly ldsBytes: number;
  /** WMMA instructions in the code, not how often they run. */
  readonly wmmaInstructions: number;
}

const PROBE = 'splice.probe';

/** Compiles a kernel that does nothing but call each adapter, and reads what LLVM gave it. */
export async function measureInlined(
  prepared: string,
  signatures: readonly CallSignature[],
  target: Target,
  host: HostKernel,
): Promise<InlinedResources> {
  const internal = prepared.replace(/^define hidden /gm, 'define internal ');
  const optimised = await optimise(`${internal}\n${probeKernel(signatures, host)}\n`, target);
  const output = await runCached('llc', [...targetOptions(target), '-O3'], optimised);
  const assembly = output.toString();
  const metadata = assembly.split(/^ {2}- \./m).find((kernel) => kernel.includes(`${PROBE}.kd\n`));
  const read = (field: string): number => {
    const match = new RegExp(`\\.${field}: +(\\d+)`).exec(metadata ?? '');
    if (!match) throw cannotRun('tool-failed', `llc's output has no ${field}`);
    return Number(match[1]);
  };
  return {
    vgprs: read('vgpr_count'),
    sgprs: read('sgpr_count'),
    scratchBytes: read('private_segment_fixed_size'),
    ldsBytes: read('group_segment_fixed_size'),
    wmmaInstructions: assembly.match(/^\s*v_wmma_/gm)?.length ?? 0,
  };
}

/** Launch constants come from scalar loads and all else from each thread's own memory. */
function probeKernel(signatures: readonly CallSignature[], host: HostKernel): string {
  const ir = new IrBuilder();
  const thread = ir.value('call i32 @llvm.amdgcn.workitem.id.x()');
  let words = 0;
  const threadWord = (): string =>
    ir.value(`getelementptr [1024 x i32], ptr addrspace(1) %memory, i32 ${words++}, i32 ${thread}`);
  const loadWord = (uniform: boolean): string => {
    if (!uniform) return ir.value(`load i32, ptr addrspace(1) ${threadWord()}`);
    const address = ir.value(`getelementptr i32, ptr addrspace(4) %constants, i32 ${words++}`);
    return ir.value(`load i32, ptr addrspace(4) ${address}`);
  };

  for (const signature of signatures) {
    const inputs = signature.arguments.flatMap(({ words: length, uniform }) =>
      Array.from({ length }, () => loadWord(uniform)),
    );
    const operand = inputs.length ? `${wordArrayType(inputs.length)} ${packWords(ir, inputs)}` : '';
    const returned = adapterReturnType(signature);
    const call = `call ${returned} @${signature.callee}(${operand})`;
    if (returned === 'void') {
      ir.add(call);
      continue;
    }
    const results = ir.value(call);
    for (let index = 0; index < resultWords(signature); index++) {
      const word = ir.value(`extractvalue ${returned} ${results}, ${index}`);
      ir.add(`store i32 ${word}, ptr addrspace(1) ${threadWord()}`);
    }
  }
  ir.add('ret void');
  const parameters = 'ptr addrspace(4) %constants, ptr addrspace(1) %memory';
  const head = `define amdgpu_kernel void @${PROBE}(${parameters}) ${hostAttributes(host)} {`;
  return [head, ...ir.lines, '}'].join('\n');
}
