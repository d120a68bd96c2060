// Tests that run the emulators in their own process gain as much from this as the command does.
import { tuneEngine } from '../../cli/tune-engine.js';
import { findZludaCompiler } from '../../splicer/zluda/find-compiler.js';

tuneEngine();

// A module.hsaco costs a second compile and a fourth side, so only the tests of it ask for one.
process.env.SPLICE_ZLUDA ||= findZludaCompiler()?.program ?? 'none';
