import { format } from 'prettier';
import { SUPPORTED_SPECIAL_REGISTERS } from '../emulator/ptx/decode/special-registers.js';
import { supportedGfxInstructions } from '../emulator/rdna/opcodes/index.js';
import { FAMILIES } from '../ptx/instruction/table.js';
import { packagePath } from '../support/package-root.js';

export const INSTRUCTIONS_FILE = packagePath('docs', 'instructions.md');

const LINE_WIDTH = 100;

const INTRODUCTION = `# Instructions

What the emulators execute. \`npm run docs\` writes this page from their tables. Anything else stops a
run by name; [emulators.md](emulators.md) says what is left out.`;

const PTX_NOTATION = `## PTX

Braces hold what is optional, and bars part alternatives. A line may allow more than ptxas does. Which
matrix and approximate forms run also depends on the [profile](emulators.md#numerics).`;

const GFX_NOTATION = `## gfx11 and gfx12

Both families together, without the \`_e32\`, \`_e64\`, \`_dpp\` and \`v_dual_\` spellings.`;

/** Fills lines with `words`. One that is too long for a line stays whole. */
function wrap(words: readonly string[], separator: string, indent = ''): string[] {
  const [first, ...rest] = words;
  const lines = [first];
  for (const word of rest) {
    const longer = lines[lines.length - 1] + separator + word;
    if (longer.length <= LINE_WIDTH) lines[lines.length - 1] = longer;
    else lines.push(indent + word);
  }
  return lines;
}

function section(title: string, lines: readonly string[]): string {
  return [`### ${title}`, '', '```', ...lines, '```'].join('\n');
}

function ptxSections(): string[] {
  const families = Object.entries(FAMILIES).map(([family, entries]) => {
    const forms = Object.values(entries).flatMap(({ syntax }) => syntax);
    const lines = forms.flatMap((form) => wrap(form.split(/(?=\{)|(?<!\{)(?=\.)/), '', '    '));
    return section(family, lines);
  });
  return [...families, section('Special registers', wrap(SUPPORTED_SPECIAL_REGISTERS, ' '))];
}

function gfxSections(): string[] {
  const prefixOf = (mnemonic: string): string => mnemonic.split('_')[0];
  return [...new Set(supportedGfxInstructions.map(prefixOf))].map((prefix) => {
    const mnemonics = supportedGfxInstructions.filter((each) => prefixOf(each) === prefix);
    return section(`\`${prefix}_\``, wrap(mnemonics, ' '));
  });
}

export function instructionsPage(): Promise<string> {
  const parts = [INTRODUCTION, PTX_NOTATION, ...ptxSections(), GFX_NOTATION, ...gfxSections()];
  return format(parts.join('\n\n'), { parser: 'markdown' });
}
