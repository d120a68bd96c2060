/** Goes from one stretch of gfx code to the next without returning to JavaScript. */
import { CursorField, LinkField } from '../../rdna/link-record';
import { runCalls } from './kernel-calls';
import { field, pointerIn, setField } from './records';

/** The heap offset of the successor that the registers choose, or 0. */
function chosenSuccessor(link: usize, base: usize, mayJump: bool): usize {
  if (field(link, LinkField.condition) === 0) return 0;
  const highLanes = field(link, LinkField.highLanes);
  const condition = base + field(link, LinkField.condition);
  const hasAny = (field(condition, 0) | (field(condition, 1) & highLanes)) !== 0;
  const jumps = i32(hasAny) === field(link, LinkField.jumpsIfAny);
  if (jumps && !mayJump) return 0;
  const exec = base + field(link, LinkField.exec);
  const allActive = (field(exec, 0) & (field(exec, 1) | ~highLanes)) === -1;
  return link + 4 * (LinkField.successors + 2 * i32(jumps) + i32(allActive));
}

/** Starts at a call of the cursor's link. Returns the call that it has reached in the last one. */
export function followLinks(cursor: usize, firstCall: i32, base: usize): i32 {
  let link = pointerIn(cursor, CursorField.link);
  let first = firstCall;
  while (true) {
    const end = field(link, LinkField.callCount);
    const reached = runCalls(pointerIn(link, LinkField.calls), first, end, base, -1);
    if (reached < end) return reached;

    const successor = chosenSuccessor(link, base, field(cursor, CursorField.mayJump) !== 0);
    setField(cursor, CursorField.openEnd, i32(successor));
    link = successor === 0 ? 0 : load<usize>(successor);
    if (link === 0) return end;
    const fuel = field(cursor, CursorField.fuel) - field(link, LinkField.instructions);
    if (fuel < 0) return end;
    setField(cursor, CursorField.fuel, fuel);
    setField(cursor, CursorField.link, i32(link));
    first = 0;
  }
}
