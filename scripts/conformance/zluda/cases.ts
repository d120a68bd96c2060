import type { Case } from '../case.js';
import { casesOf, FAMILIES } from '../families.js';
import { caseOfForm } from '../form-case.js';
import { chainForms } from './chains.js';

/** Stock ZLUDA has no surfaces, and treats textures otherwise than d4r's does. */
const IMAGE_FAMILIES = ['image', 'texel'];

export const ZLUDA_FAMILIES = [
  ...FAMILIES.filter((family) => !IMAGE_FAMILIES.includes(family)),
  'chains',
];

export function zludaCasesOf(family: string): Case[] {
  return family === 'chains'
    ? chainForms().map((form) => caseOfForm(form, 1))
    : [...casesOf(family)];
}
