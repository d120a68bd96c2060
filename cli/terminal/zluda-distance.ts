import { describeMeasurement, worstOf } from '../../oracle/compare/distance.js';
import type { CheckReport } from '../../oracle/report.js';

/** A line for each data set, with each figure at its worst over the buffers and launches. */
export function describeZludaDistance({ zludaDistance }: CheckReport): string[] {
  if (!zludaDistance) return [];
  const { buffers, unknown } = zludaDistance;
  const lines = [...new Set(buffers.map(({ data }) => data))].map((data) => {
    const all = buffers.filter((buffer) => buffer.data === data).map(({ measured }) => measured);
    const inBytes = all.find((measured) => measured.inBytes)?.inBytes;
    return `against ZLUDA on ${data} data: ${describeMeasurement({ ...worstOf(all), inBytes })}`;
  });
  return unknown ? [...lines, `not measured against ZLUDA: ${unknown}`] : lines;
}
