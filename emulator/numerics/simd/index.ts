export { addProducts } from './chain';
export { loadMmaA, loadMmaB, loadMmaC, storeMmaD } from './mma-tiles';
export { marksOffset } from './tiles';
export { loadWmmaA, loadWmmaB, loadWmmaC, operandHalvesAgree, storeWmmaD } from './wmma-tiles';
export { broadcast, mergeLanes, selectLanes } from './lanes';
export * from './warp-conversions';
export * from './warp-floats';
export * from './warp-integers';
export * from './warp-shifts';
