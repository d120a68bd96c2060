/** Parts of the schema that several fields of a recipe share. */
import * as z from 'zod';

export const identifier = z.string().regex(/^[A-Za-z_]\w*$/, 'must be a C identifier');
export const plainName = z
  .string()
  .regex(/^\w[\w.-]*$/, 'may hold letters, digits, `_`, `.` and `-`');
export const filePath = z.string().min(1);
export const defines = z.record(identifier, z.union([z.string(), z.number()])).default({});
export const inclusiveRange = z
  .tuple([z.int().min(1), z.int().min(1)])
  .readonly()
  .refine(([first, last]) => first <= last, 'must not end before it starts');
