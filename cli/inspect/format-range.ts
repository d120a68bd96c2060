import { listSome } from '../../ptx/syntax/functions.js';
import { formatLines } from '../../splicer/kernel.js';
import { counted, labelled, runsOf } from '../terminal/layout.js';
import type { CrossingRegister, CuttableRange, ExitReport } from './range-report.js';

export function formatRange(range: CuttableRange): string[] {
  const { phases, splitPhases, loops, barrierLines } = range;
  const phaseItems = phases.length > 0 ? [runsOf(phases)] : [];
  if (splitPhases.length > 0) phaseItems.push(`only part of ${runsOf(splitPhases)}`);
  const accesses = Object.entries(range.memory).map(([kind, lines]) => `${kind} ${onLines(lines)}`);
  return [
    `Lines ${formatLines(range)} can be cut: ${counted(range.instructions, 'instruction')}`,
    ...labelled('Phases', phaseItems),
    ...(loops.length > 0 ? labelled('In loop', loops.map(formatLines)) : []),
    ...labelled('Barriers', barrierLines.length > 0 ? [onLines(barrierLines)] : []),
    ...(accesses.length > 0 ? accesses : ['none']).flatMap((access, index) =>
      labelled(index === 0 ? 'Memory' : '', [access]),
    ),
    '',
    `Live in: ${counted(range.liveIns.length, 'register')}`,
    ...byRole(range.liveIns, 'other'),
    ...range.exits.flatMap(formatExit),
  ];
}

function formatExit({ kind, label, fromLines, returned, recomputed }: ExitReport): string[] {
  const way = { next: 'falling through', branch: `a branch to ${label}`, ret: 'ret', exit: 'exit' };
  const liveOuts = counted(returned.length + recomputed.length, 'register');
  return [
    '',
    `Exit by ${way[kind]} (line ${listSome(fromLines.map(String))}), live out: ${liveOuts}`,
    ...byRole(returned, 'returned'),
    ...(recomputed.length > 0
      ? labelled(
          '  recomputed',
          recomputed.map(({ name }) => name),
        )
      : []),
  ];
}

function byRole(registers: readonly CrossingRegister[], otherwise: string): string[] {
  const roleOf = ({ role }: CrossingRegister): string => role ?? otherwise;
  const roles = [...new Set(registers.map(roleOf))];
  return roles.sort(new Intl.Collator('en', { numeric: true }).compare).flatMap((role) => {
    const names = registers.filter((register) => roleOf(register) === role).map(({ name }) => name);
    return labelled(`  ${role}`, names);
  });
}

function onLines(lines: readonly number[]): string {
  return `x${lines.length} (line ${listSome(lines.map(String))})`;
}
