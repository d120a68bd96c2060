/** Writes docs/instructions.md from the emulators' tables. */
import { writeOutput } from '../support/files.js';
import { INSTRUCTIONS_FILE, instructionsPage } from './instructions-page.js';

writeOutput(INSTRUCTIONS_FILE, await instructionsPage());
