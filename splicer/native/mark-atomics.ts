/** Tells the race detector which instructions are atomic. The marks change no instruction. */
import { markedLine } from '../../emulator/rdna/object/atomic-marks.js';

const FUNCTION = /^define .*?^}$/gms;
const ATOMIC_ACCESS =
  /^( +(?:%\S+ = )?(?:load atomic|store atomic|atomicrmw|cmpxchg) .*!dbg )(!\d+)/gm;
const ORDERS = / (acquire|release|acq_rel|seq_cst)\b/;
const FENCE = /^ +fence (?!syncscope\("(wavefront|singlethread))/;
const BARRIER = /@llvm\.amdgcn\.s\.barrier/;

/** The fences around a barrier order nothing that the barrier does not. */
function hasFenceOfItsOwn(body: string): boolean {
  const lines = body.split('\n').filter((line) => !line.includes('#dbg_'));
  return lines.some(
    (line, index) =>
      FENCE.test(line) && !BARRIER.test(lines[index - 1]) && !BARRIER.test(lines[index + 1]),
  );
}

const LOCATION = /^(!\d+) = (?:distinct )?(!DILocation\(.*\))$/gm;

/** The text of each numbered location. */
function locationsIn(ir: string): Map<string, string> {
  return new Map([...ir.matchAll(LOCATION)].map(([, node, text]) => [node, text]));
}

/** IR without line tables stays as it is. */
export function markAtomics(ir: string): string {
  if (!/ atomic |atomicrmw|cmpxchg/.test(ir)) return ir;
  let locations: Map<string, string> | undefined;
  return ir.replace(FUNCTION, (body) => {
    let isFenced: boolean | undefined;
    return body.replace(ATOMIC_ACCESS, (whole, access: string, node: string) => {
      isFenced ??= hasFenceOfItsOwn(body);
      const mark = isFenced || ORDERS.test(access) ? 'ordering' : 'atomic';
      locations ??= locationsIn(ir);
      const marked = locations
        .get(node)
        ?.replace(/line: (\d+)/, (_, line: string) => `line: ${markedLine(Number(line), mark)}`);
      return marked ? access + marked : whole;
    });
  });
}
