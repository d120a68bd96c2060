/** splice as npm installs it into a project, with only the files and dependencies that it declares. */
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { managedHipHeaders } from '../../splicer/native/rocm.js';
import { packagePath } from '../../support/package-root.js';
import { temporaryProject } from '../support/cli.js';

/** Packing the checkout itself would run `prepare`, and rebuild dist/ under the other tests. */
function copyWithoutScripts() {
  const manifest = JSON.parse(fs.readFileSync(packagePath('package.json'), 'utf8'));
  const copy = temporaryProject({ 'package.json': JSON.stringify({ ...manifest, scripts: {} }) });
  for (const name of manifest.files.filter((each: string) => !each.startsWith('!'))) {
    fs.cpSync(packagePath(name), path.join(copy, name), { recursive: true });
  }
  return copy;
}

it.runIf(managedHipHeaders())(
  "checks a source on HIP's real headers, and fails it with a wrong shuffle",
  async () => {
    const cwd = temporaryProject({ 'package.json': '{}' });
    fs.cpSync(packagePath('test', 'fixtures', 'mirror'), cwd, { recursive: true });
    // With --install-links, npm packs a folder and installs the archive, rather than linking to it.
    const options = ['--install-links', '--prefer-offline', '--no-audit', '--no-fund'];
    await execa('npm', ['install', ...options, copyWithoutScripts()], { cwd });
    const splice = path.join(cwd, 'node_modules', '.bin', 'splice');
    const args = ['check', '--recipe', 'recipe.ts', '--no-derive'];
    const check = () => execa(splice, args, { cwd, reject: false });

    expect(await check()).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/bit-exact.*all output buffers \(2\) identical/),
    });

    const source = path.join(cwd, 'native.hip');
    const wrong = fs
      .readFileSync(source, 'utf8')
      .replace('__shfl_xor(own, 1)', '__shfl_xor(own, 2)');
    fs.writeFileSync(source, wrong);
    expect(await check()).toMatchObject({
      exitCode: 1,
      stdout: expect.stringMatching(/FAILED.*\n +native.hip:15: buffer 2 \(y\)/),
    });
  },
);
