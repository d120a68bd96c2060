export { mma, storeMma } from './matrix/mma-tiles';
export { startDisturbance, stopDisturbance } from './matrix/disturbed-chain';
export { hostRequest, useHostSteps } from './matrix/host-steps';
export { marksOffset } from './matrix/marks';
export { takePlainSumCount } from './matrix/plain-sums';
export {
  operandHalvesAgree,
  storeWmma,
  storeWmmaHalves,
  wmma,
  wmmaOnHalves,
} from './matrix/wmma-tiles';
export { broadcast, mergeLanes, selectLanes } from './lanes';
export * from './warp/approximate';
export * from './memory/lane-memory';
export * from './warp/conversions';
export * from './warp/floats';
export * from './warp/integers';
export * from './warp/shifts';
export * from './warp/composites';
export * from './warp/masks';
export * from './gfx/buffers';
export * from './gfx/comparisons';
export * from './gfx/conditions';
export * from './gfx/floats';
export * from './gfx/integers';
export * from './gfx/mixed';
export * from './gfx/moves';
export * from './gfx/scalar';
export { runCalls } from './routine-calls';
export {
  beginAccess,
  enterWave,
  forgetTransitions,
  nextCell,
  takeRivalStore,
} from './memory/histories';
export { boundariesOf } from './memory/boundaries';
export { quadsOf, recordLanes, spreadFlags } from './memory/shadow';
export { loadTwoWords, loadWord, transfer } from './memory/transfer';
export * from './ptx/exchanges';
export * from './ptx/predicates';
export * from './ptx/words';
export {
  addWide,
  clampedShiftLeft64,
  clampedShiftRightS64,
  clampedShiftRightU64,
  mad64,
  madWideS32,
  subWide,
  upperProductS32,
} from './warp/wide';
