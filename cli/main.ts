#!/usr/bin/env node
import { endProcess, guardProcess } from './guard-process.js';
import { loadTuned } from './tune-engine.js';

const args = process.argv.slice(2);
guardProcess(args);
// Loading reserves the emulator's memory, which may fail, so the guard comes first.
const { runCli } = await loadTuned(() => import('./program.js'));
await runCli(args);
await endProcess(Number(process.exitCode ?? 0));
