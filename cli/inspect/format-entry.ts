import type { ParameterUse } from '../../ptx/analysis/parameter-fields.js';
import { withoutSignature } from '../../corpus/demangle.js';
import type { EntryReport, Named, PhaseReport } from '../../corpus/report/entry-report.js';
import type { InstructionMix } from '../../corpus/report/instruction-mix.js';
import { listSome } from '../../ptx/syntax/functions.js';
import { formatLines } from '../../splicer/kernel.js';
import { counted, labelled, runsOf, shortMnemonic, table } from '../terminal/layout.js';

export function readableName({ name, demangled }: Named): string {
  return demangled === undefined ? name : withoutSignature(demangled);
}

export function formatHeading({ entry, module }: EntryReport): string[] {
  return [
    readableName(entry),
    ...(entry.demangled ? labelled('Symbol', [entry.name]) : []),
    ...labelled('Module', [module.file, `lines ${formatLines(entry)}`, ...module.targets]),
    ...labelled('Hashes', [`sha256 ${module.sha256}`, `fnv1a64 ${module.fnv1a64}`]),
  ];
}

export function formatEntry(report: EntryReport): string[] {
  const directives = Object.entries(report.directives).map(([name, values]) =>
    `.${name} ${values.join('x')}`.trim(),
  );
  const shared = report.shared.map((array) => {
    const size = array.bytes === null ? 'sized by the launch' : counted(array.bytes, 'byte');
    return `${array.demangled?.split('::').at(-1) ?? array.name} (${size})`;
  });
  return [
    ...formatHeading(report),
    ...(directives.length > 0 ? labelled('Bounds', directives) : []),
    ...formatParameters(report.parameters),
    ...labelled('Shared', shared),
    ...(report.callees.length > 0 ? labelled('Calls', report.callees.map(readableName)) : []),
    '',
    ...formatPhases(report),
  ];
}

function formatParameters({ blockSize, fields, untracedLines }: ParameterUse): string[] {
  const read = fields.map(({ offset, type }) => `${type}@${offset}`);
  if (untracedLines.length > 0) {
    read.push(`and perhaps more through its address (line ${listSome(untracedLines.map(String))})`);
  }
  return [
    ...labelled('Parameters', [counted(blockSize, 'byte')]),
    ...(blockSize > 0 ? labelled('  read', read) : []),
  ];
}

function formatPhases({ phases, forms, after, callees }: EntryReport): string[] {
  if (phases.length === 0) {
    const elsewhere = callees.length > 0 ? ' The functions that it calls were not searched.' : '';
    return [
      `No phases: the entry has no mma.${elsewhere}`,
      ...labelled('Holds', describeMix(after)),
    ];
  }
  const total = phases.reduce((sum, { count }) => sum + count, 0);
  const hasSeveralForms = forms.length > 1;
  const instructionsOf = (phase: PhaseReport): string =>
    hasSeveralForms ? phase.instructions.map(shortMnemonic).join(' ') : '';
  const columns = table<PhaseReport>(
    [
      { title: 'phase', cell: ({ number }) => number },
      { title: 'lines', cell: formatLines },
      { title: 'instruction', cell: instructionsOf },
      { title: 'mma', cell: ({ count }) => count },
      { title: 'M x N x K', cell: ({ m, n, k, isGrid }) => `${m}x${n}x${k}${isGrid ? '' : '*'}` },
      { title: 'port', cell: ({ portability }) => portability },
      { title: 'fed by', cell: describeFeeds },
      { title: 'in loop', cell: ({ loops }) => loops.slice(-1).map(formatLines).join() },
      { title: 'before it', cell: describeSurroundings },
    ],
    phases,
  );
  return [
    `${counted(phases.length, 'phase')}, ${counted(total, 'mma', 'mma')}`,
    ...forms.flatMap(({ instruction, count, portability, reason }) => [
      `  ${count} x ${instruction}`,
      `    WMMA port: ${portability} (${reason})`,
    ]),
    '',
    ...columns,
    '',
    ...labelled('After them', describeMix(after)),
    ...footnotes(phases),
  ];
}

/** `A:9 B:9`, with `~` where the way is through memory. */
function describeFeeds({ fedBy }: PhaseReport): string {
  const sources = new Map<string, number[]>();
  for (const { from, operand, through } of fedBy) {
    const key = `${operand}:${through === 'memory' ? '~' : ''}`;
    sources.set(key, [...(sources.get(key) ?? []), from]);
  }
  return [...sources].map(([key, numbers]) => key + runsOf(numbers)).join(' ');
}

function describeSurroundings({ before, within }: PhaseReport): string {
  const ahead = describeMix(before).join(', ') || 'nothing';
  const among = describeMix(within).join(', ');
  return among ? `${ahead}; among its mma: ${among}` : ahead;
}

/** Moves cost nothing once registers are allocated, so only `--json` counts them. */
function describeMix(mix: InstructionMix): string[] {
  return Object.entries(mix)
    .filter(([name]) => name !== 'mov')
    .map(([name, count]) => `${count} ${name}`);
}

function footnotes(phases: readonly PhaseReport[]): string[] {
  const notes: string[] = [];
  if (phases.some(({ isGrid }) => !isGrid)) {
    notes.push('* Not one matrix product: M counts its accumulator tiles, stacked.');
  }
  if (phases.some(({ fedBy }) => fedBy.some(({ through }) => through === 'memory'))) {
    notes.push('~ Possibly, through shared or local memory: addresses are not compared.');
  }
  return notes;
}
