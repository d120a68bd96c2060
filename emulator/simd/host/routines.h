// Which of WebAssembly's routines have a version here. Each gives the same result, or declines.
#pragma once

#include "calls.h"
#include "floats.h"
#include "integers.h"
#include "lanes.h"
#include "products.h"
#include "scalars.h"
#include "transfers.h"

struct Version {
  Routine of;
  Runner* runner;
};

#define AS(name, routine) Version(Routine::name, runner<routine>)
#define OWN(name) AS(name, name)

constexpr Version VERSIONS[] = {
    // floats.h
    OWN(addF32), OWN(subF32), OWN(mulF32), OWN(fmaF32), OWN(minF32), OWN(maxF32), OWN(flushF32),
    OWN(addF32Flushing), OWN(subF32Flushing), OWN(mulF32Flushing), OWN(fmaF32Flushing), OWN(addF16),
    OWN(subF16), OWN(mulF16), OWN(fmaF16), OWN(addF16x2), OWN(subF16x2), OWN(mulF16x2),
    OWN(fmaF16x2), OWN(minF16x2), OWN(maxF16x2), OWN(absoluteF16x2), OWN(negatedF16x2),
    AS(addF16x2Amd, addF16x2), AS(subF16x2Amd, subF16x2), AS(mulF16x2Amd, mulF16x2),
    AS(fmaF16x2Amd, fmaF16x2), AS(minF16x2Amd, minF16x2), AS(maxF16x2Amd, maxF16x2),
    OWN(fmaFromHalves), AS(fmaToLowHalves, fmaToHalves<0>), AS(fmaToHighHalves, fmaToHalves<16>),
    OWN(f16ToF32), OWN(f16HighToF32), OWN(f32ToF16), OWN(f32PairToF16x2), OWN(f32PairToE4m3x2),
    OWN(f32PairToE4m3x2Unsaturated), OWN(f16x2ToE4m3x2), OWN(e4m3x2ToF16x2), OWN(signedToFloat),
    OWN(unsignedToFloat), AS(s32ToF32, signedToFloat), AS(u32ToF32, unsignedToFloat),
    // integers.h
    OWN(copy32), OWN(not32), OWN(absoluteS32), OWN(add32), OWN(sub32), OWN(mul32), OWN(and32),
    OWN(or32), OWN(xor32), OWN(minS32), OWN(maxS32), OWN(minU32), OWN(maxU32), OWN(mad32),
    OWN(mulU24), OWN(madU24), OWN(bitSelect32), OWN(addThree32), OWN(orThree32), OWN(xorThree32),
    OWN(andOr32), OWN(addU16x2), OWN(minU16x2), OWN(maxU16x2), OWN(withLowHalves),
    OWN(withHighHalves), AS(joinLowHalves, withHighHalves), OWN(addWide), OWN(madU64U32),
    OWN(mulHighU32), OWN(shiftLeft32), OWN(shiftRightS32), OWN(shiftRightU32), OWN(shiftLeftU16x2),
    OWN(shiftRightU16x2), OWN(shiftLeftOr32), OWN(shiftLeftAdd32), OWN(permuteByBytes),
    OWN(permuteByNibbles),
    // lanes.h
    AS(maskRelationS32, maskRelation<Words>), AS(maskRelationU32, maskRelation<Unsigneds>),
    AS(maskRelationF32, maskRelation<Floats>), AS(relateS32, relate<Words>),
    AS(relateU32, relate<Unsigneds>), AS(relateF32, relate<Floats>), OWN(broadcastWord),
    OWN(maskLessU32), OWN(maskCarry32), OWN(addWithCarry32), OWN(selectByMask), OWN(isMovedByWords),
    OWN(countBelowLanes), OWN(gatherLanes), AS(permuteOwnRows, permuteRows<0>),
    AS(permuteOtherRows, permuteRows<16>), OWN(transposeHalves), OWN(mergeResult),
    // scalars.h
    AS(compareScalarsS32, compareScalars<int>), AS(compareScalarsU32, compareScalars<Word>),
    OWN(isZeroWord), OWN(copyWord), OWN(widenWord), OWN(andWords), OWN(incrementWord),
    OWN(logStore), AS(s_mov_b32, copyWord), OWN(s_mov_b64), OWN(s_brev_b32), OWN(s_mul_i32),
    OWN(s_mul_hi_u32), OWN(s_mul_u64), OWN(s_add_nc_u64), OWN(s_cselect_b32), OWN(s_and_b32),
    OWN(s_or_b32), OWN(s_xor_b32), OWN(s_and_not1_b32), OWN(s_lshl_b32), OWN(s_lshr_b32),
    OWN(s_ashr_i32), OWN(s_add_u32), OWN(s_addc_u32), OWN(s_add_i32), OWN(s_sub_i32),
    OWN(s_and_saveexec_b32), OWN(s_or_saveexec_b32), OWN(s_and_not1_saveexec_b32),
    // transfers.h and products.h
    AS(transfer, transfer<0>), AS(loadWord, transfer<1>), AS(loadTwoWords, transfer<2>), OWN(wmma),
    OWN(mma), OWN(operandHalvesAgree)};

struct Runners {
  Runner* byIndex[int(Routine::count)];

  constexpr Runners() {
    for (Runner*& each : byIndex)
      each = decline;
    for (const Version version : VERSIONS)
      byIndex[int(version.of)] = version.runner;
  }
};

constexpr Runners RUNNERS;

inline const Call* dispatch(Heap heap, Record<HostField> request, const Call* call,
                            const Call* end) {
  if (call == end)
    return end;
  const bool arranges = CallForm(call->head & ((1 << FORM_BITS) - 1)) == CallForm::arrangeHalves;
  Runner* const next = arranges ? runner<arrangeHalves> : RUNNERS.byIndex[call->head >> FORM_BITS];
  [[clang::musttail]] return next(heap, request, call, end);
}

// Returns the index of the first call that declines, or the end.
inline int runCalls(const Context& context) {
  const Record<HostField> request = context.request;
  const Call* const calls = context.at<Call>(request[HostField::calls]);
  return dispatch(context, request, calls + request[HostField::first],
                  calls + request[HostField::end]) -
         calls;
}
