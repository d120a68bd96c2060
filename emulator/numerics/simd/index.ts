export { mma, storeMma } from './mma-tiles';
export { marksOffset } from './marks';
export { recalledWmmas, startWmmaMemo, stopWmmaMemo } from './wmma-memo';
export { takePlainSumCount } from './plain-sums';
export { operandHalvesAgree, storeWmma, storeWmmaHalves, wmma, wmmaOnHalves } from './wmma-tiles';
export { broadcast, mergeLanes, selectLanes } from './lanes';
export * from './approximate';
export * from './lane-memory';
export * from './warp-conversions';
export * from './warp-floats';
export * from './warp-integers';
export * from './warp-shifts';
export * from './warp-composites';
export * from './warp-masks';
export * from './gfx-buffers';
export * from './gfx-comparisons';
export * from './gfx-conditions';
export * from './gfx-floats';
export * from './gfx-integers';
export * from './gfx-links';
export * from './gfx-mixed';
export * from './gfx-moves';
export * from './gfx-scalar';
export { repeatCalls, runCalls } from './kernel-calls';
export { beginAccess, enterWave, forgetTransitions, nextCell } from './histories';
export { boundariesOf, quadsOf, recordLanes, spreadFlags } from './shadow';
export { loadTwoWords, loadWord, transfer } from './transfer';
export * from './ptx-exchanges';
export * from './ptx-predicates';
export * from './ptx-words';
export {
  addWide,
  clampedShiftLeft64,
  clampedShiftRightS64,
  clampedShiftRightU64,
  mad64,
  madWideS32,
  subWide,
  upperProductS32,
} from './warp-wide';
