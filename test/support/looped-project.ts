import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { packagePath } from '../../support/package-root.js';
import { splice, temporaryProject } from './cli.js';

type LoopedFile = 'kernel.ptx' | 'native.hip' | 'recipe.ts';

/** A copy of the small two-cut port in fixtures/looped, to plant faults in. */
export function loopedProject() {
  const cwd = temporaryProject();
  fs.cpSync(packagePath('test', 'fixtures', 'looped'), cwd, { recursive: true });
  const project = {
    cwd,
    read: (file: string) => fs.readFileSync(path.join(cwd, file)),
    edit(file: LoopedFile, before: string, after: string) {
      const text = project.read(file).toString();
      expect(text).toContain(before);
      fs.writeFileSync(
        path.join(cwd, file),
        text.replace(before, () => after),
      );
      return project;
    },
    step: (step: string, ...args: string[]) =>
      splice([step, '--recipe', 'recipe.ts', ...args], { cwd }),
    check: (...args: string[]) => project.step('check', '--jobs', '1', ...args),
  };
  return project;
}
