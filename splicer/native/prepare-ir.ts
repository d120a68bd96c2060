import { runCached } from '../../support/llvm-cache.js';
import { adapterDefinition, bodyName } from './adapter.js';
import type { CallSignature } from './call-signature.js';
import type { IrDefinition } from './ir-text.js';

export interface CheckedCallee {
  readonly signature: CallSignature;
  readonly definition: IrDefinition;
}

/** What clang emits that must not reach ZLUDA's link. */
const REMOVALS: readonly RegExp[] = [
  // Without these, the functions take ZLUDA's processor, wave size and CU mode.
  / "target-(cpu|features)"="[^"]*"/g,
  // They would override ZLUDA's code object version, or clash with its flags.
  /^!llvm\.module\.flags = .*$/gm,
  // A per-unit marker, and lists that keep dead code alive.
  /^@(__hip_cuid_\w*|llvm\.used|llvm\.compiler\.used) = .*$/gm,
  / optnone\b(?=.*\}$)/gm,
];

/** Far above clang's own metadata numbers. */
const FIRST_METADATA_ID = 1_000_000_000;
const DEBUG_VERSION_FLAG = `!llvm.module.flags = !{!${FIRST_METADATA_ID}}`;

const EMPTY_UNIT = `
!llvm.dbg.cu = !{!${FIRST_METADATA_ID - 1}}
!${FIRST_METADATA_ID - 1} = distinct !DICompileUnit(language: DW_LANG_C, emissionKind: LineTablesOnly, \
file: !DIFile(filename: "<adapter>", directory: ""))
`;

/** Turns clang's IR into a module that exports one adapter for each callee. Keeps line tables. */
export function prepareIr(compiled: string, callees: readonly CheckedCallee[]): string {
  let ir = REMOVALS.reduce((text, pattern) => text.replace(pattern, ''), compiled);
  // Prebuilt bitcode may have no line tables, and the adapter's scope needs a unit.
  if (!/^!llvm\.dbg\.cu = /m.test(ir)) ir += EMPTY_UNIT;
  const additions = [
    DEBUG_VERSION_FLAG,
    `!${FIRST_METADATA_ID} = !{i32 2, !"Debug Info Version", i32 3}`,
  ];
  callees.forEach(({ signature, definition }, index) => {
    const scope = `!${FIRST_METADATA_ID + 1 + index}`;
    ir = makeInternalBody(ir, signature.callee);
    additions.push(
      adapterDefinition(signature, definition, scope),
      subprogram(scope, signature.callee, ir),
    );
  });
  return `${ir}\n${additions.join('\n')}\n`;
}

/** The debug scope of a function that splice adds. Code inlined into one without would lose its lines. */
export function subprogram(scope: string, name: string, ir: string): string {
  const unit = /^!llvm\.dbg\.cu = !\{(!\d+)/m.exec(ir)?.[1];
  return (
    `${scope} = distinct !DISubprogram(name: "${name}", unit: ${unit}, ` +
    'file: !DIFile(filename: "<adapter>", directory: ""), line: 1, ' +
    'type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition)'
  );
}

function makeInternalBody(ir: string, callee: string): string {
  const linkage = '(?:(?:weak|weak_odr|linkonce_odr|dso_local|hidden|protected) )*';
  const definition = new RegExp(`^define ${linkage}(?=.* @${callee}\\()`, 'm');
  const mention = new RegExp(`@${callee}(?![\\w.$])`, 'g');
  return ir.replace(definition, 'define internal ').replace(mention, `@${bodyName(callee)}`);
}

/** Apart from line tables, these are what would make a shipped file depend on where it was built. */
export function withoutSourcePath(ir: string): string {
  const offsetInPreprocessedText = /, !srcloc !\d+/g;
  return ir
    .replace(/^source_filename = .*$/m, 'source_filename = "native"')
    .replace(offsetInPreprocessedText, '');
}

/** The file for `D4R_ZLUDA_EXTRA_BC`: binary bitcode with no module flags and no debug data. */
export async function hookBitcode(prepared: string): Promise<Uint8Array> {
  const ir = withoutSourcePath(prepared).replace(DEBUG_VERSION_FLAG, '');
  const args = ['-strip-debug', '-passes=verify,globaldce', '-o', '-'];
  const { stdout } = await runCached('opt', args, { input: ir });
  return stdout;
}
