// The native port against the stand-in. Each target has a test file, so that two cores share the
// work and no layer is compiled twice.
import { expect, it } from 'vitest';
import type { TargetReport } from '../../../oracle/report.js';
import { LAYERS } from '../../../recipes/pwin/layers.js';
import { expectBitExact } from '../../support/bundled-check.js';
import { splice } from '../../support/cli.js';

/** One for each layer, all of them bit-exact and free of findings. */
export async function bitExactReports(command: string): Promise<TargetReport[]> {
  const { status, stdout, stderr } = await splice([...command.split(' '), '--jobs', '1', '--json']);
  const reports: TargetReport[] = JSON.parse(stdout).reports;
  const runs = reports.flatMap(({ check }) => check!.runs);
  expect(runs.flatMap(({ problems, waived }) => [...problems, ...waived])).toEqual([]);
  expect(reports.map(({ entry, check }) => [entry, check!.verdict])).toEqual(
    LAYERS.map(({ name }) => [`dltss_pwin_${name}_layer`, 'bit-exact']),
  );
  expect(status, stderr).toBe(0);
  return reports;
}

/** Harsh data has the same windows as gentle data, which the U-Net's test runs. */
export function checkLayersOn(target: string, fullyChecked: string) {
  it(`all eleven layers match in every stage and buffer on ${target}, without scratch`, async () => {
    const reports = await bitExactReports(
      `--recipe pwin --target ${target} --data harsh --no-derive`,
    );
    for (const { entry, check, phases, build } of reports) {
      const identical = check!.runs.map(
        ({ stages }) => stages.filter((stage) => stage.identical).length,
      );
      expect(identical, entry).toEqual([phases.total, phases.total, phases.total]);
      expect(build!.inlined.scratchBytes, entry).toBe(0);
    }
  }, 900_000);

  // `splice check --bundled` does this for all layers.
  it(`${fullyChecked} gets a full verdict on ${target}`, async () => {
    const [{ check }] = await expectBitExact(fullyChecked, '--target', target);
    expect(check!.derived!.length).toBeGreaterThan(20);
  });
}
