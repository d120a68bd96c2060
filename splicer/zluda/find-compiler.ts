import fs from 'node:fs';
import path from 'node:path';
import { badInput } from '../../support/errors.js';
import { executable } from '../../support/find-programs.js';

/** `hook` is d4r's emitter, which links our bitcode itself. `stock` is ZLUDA's own `zoc`. */
export type ZludaRoute = 'hook' | 'stock';

export interface ZludaCompiler {
  readonly route: ZludaRoute;
  readonly program: string;
}

/** In the order of preference. */
export const COMPILER_NAMES: Readonly<Record<ZludaRoute, string>> = {
  hook: 'd4r_emit',
  stock: 'zoc',
};
const ROUTES = Object.keys(COMPILER_NAMES) as ZludaRoute[];

export const HOW_TO_GET_ZLUDA =
  "build ZLUDA's zoc or d4r's d4r_emit (docs/zluda.md), then use --zluda, SPLICE_ZLUDA or PATH";

/**
 * Looks at `flag`, else at SPLICE_ZLUDA, else on PATH. A setting is the compiler, a folder that
 * holds it, or `none`. One that leads nowhere is an error, since skipping would hide the mistake.
 */
export function findZludaCompiler(flag?: string): ZludaCompiler | undefined {
  if (isZludaTurnedOff(flag)) return undefined;
  const setting = settingOf(flag);
  if (setting === undefined) {
    return compilerIn((process.env.PATH ?? '').split(path.delimiter).filter(Boolean));
  }
  const found = isProgram(setting) ? compilerAt(setting) : compilerIn([setting]);
  if (found) return found;
  const origin = flag === undefined ? 'SPLICE_ZLUDA' : '--zluda';
  const names = Object.values(COMPILER_NAMES).join(' or ');
  throw badInput('zluda-not-found', `${origin} leads to no program named ${names}`, {
    location: { file: setting },
    hint: 'Give the compiler or its folder, or `none` to build no module.hsaco.',
  });
}

export function isZludaTurnedOff(flag?: string): boolean {
  return settingOf(flag) === 'none';
}

function settingOf(flag: string | undefined): string | undefined {
  return flag ?? (process.env.SPLICE_ZLUDA || undefined);
}

function compilerIn(folders: readonly string[]): ZludaCompiler | undefined {
  const program = ROUTES.flatMap((route) =>
    folders.map((folder) => executable(folder, COMPILER_NAMES[route])),
  ).find(isProgram);
  return program === undefined ? undefined : compilerAt(program);
}

/** The two take different arguments, and neither can be asked which it is. */
function compilerAt(program: string): ZludaCompiler | undefined {
  const route = ROUTES.find((each) => path.basename(program).startsWith(COMPILER_NAMES[each]));
  return route && { route, program: path.resolve(program) };
}

function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}
