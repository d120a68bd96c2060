// Routines on single words. Those with a mnemonic for a name are gfx instructions.
#pragma once

#include "heap.h"

using Word = unsigned;
using Pair = unsigned long;

inline bool withFlag(Ref<Word> d, Word value, Ref<Word> scc, bool flag) {
  d.set(value);
  scc.set(flag);
  return true;
}

// SCC says whether any bit is set.
inline bool tested(Ref<Word> d, Word value, Ref<Word> scc) {
  return withFlag(d, value, scc, value != 0);
}

// SCC is the carry or the borrow.
inline bool unsignedSum(Ref<Word> d, Pair exact, Ref<Word> scc) {
  return withFlag(d, exact, scc, exact >> 32 != 0);
}

// SCC is the overflow.
inline bool signedSum(Ref<Word> d, long exact, Ref<Word> scc) {
  return withFlag(d, exact, scc, int(exact) != exact);
}

inline bool savingExec(Ref<Word> d, Word lanes, Ref<Word> exec, Ref<Word> scc) {
  d.set(exec.get());
  return tested(exec, lanes, scc);
}

template <typename T>
Word compareScalars(T a, T b, int accepted) {
  return (accepted & (a < b ? LESS : a > b ? GREATER : EQUAL)) != 0;
}

inline bool isZeroWord(Ref<Word>, Word a) { return a == 0; }
inline Word copyWord(Word a) { return a; }
inline Pair widenWord(Word a) { return a; }
inline Word andWords(Word a, Word b) { return a & b; }

inline bool incrementWord(Ref<Word> d) {
  d.set(d.get() + 1);
  return true;
}

inline bool logStore(Ref<Word> words, Word offset, Pair base, int immediate) {
  using enum StoreLogField;
  const Record<StoreLogField> log = {reinterpret_cast<int*>(words.address)};
  if (log[unplaced] == 0)
    return true;
  if (log[length] == STORE_LOG_ENTRIES)
    return false;
  const Record<StoreEntryField> entry = {
      &log(firstEntry, int(StoreEntryField::count) * log[length]++)};
  entry.setWide(StoreEntryField::address, base + offset + immediate);
  entry[StoreEntryField::unplaced] = log[unplaced];
  return true;
}

inline Pair s_mov_b64(Pair a) { return a; }
inline Word s_brev_b32(Word a) { return __builtin_bitreverse32(a); }
inline Word s_mul_i32(Word a, Word b) { return a * b; }
inline Word s_mul_hi_u32(Word a, Word b) { return Pair(a) * b >> 32; }
inline Pair s_mul_u64(Pair a, Pair b) { return a * b; }
inline Pair s_add_nc_u64(Pair a, Pair b) { return a + b; }
inline Word s_cselect_b32(Word a, Word b, Word scc) { return scc ? a : b; }

inline bool s_and_b32(Ref<Word> d, Word a, Word b, Ref<Word> scc) { return tested(d, a & b, scc); }
inline bool s_or_b32(Ref<Word> d, Word a, Word b, Ref<Word> scc) { return tested(d, a | b, scc); }
inline bool s_xor_b32(Ref<Word> d, Word a, Word b, Ref<Word> scc) { return tested(d, a ^ b, scc); }

inline bool s_and_not1_b32(Ref<Word> d, Word a, Word b, Ref<Word> scc) {
  return tested(d, a & ~b, scc);
}

inline bool s_lshl_b32(Ref<Word> d, Word a, Word b, Ref<Word> scc) {
  return tested(d, a << b % 32, scc);
}

inline bool s_lshr_b32(Ref<Word> d, Word a, Word b, Ref<Word> scc) {
  return tested(d, a >> b % 32, scc);
}

inline bool s_ashr_i32(Ref<Word> d, int a, Word b, Ref<Word> scc) {
  return tested(d, a >> b % 32, scc);
}

inline bool s_add_u32(Ref<Word> d, Word a, Word b, Ref<Word> scc) {
  return unsignedSum(d, Pair(a) + b, scc);
}

inline bool s_addc_u32(Ref<Word> d, Word a, Word b, Ref<Word> scc) {
  return unsignedSum(d, Pair(a) + b + scc.get(), scc);
}

inline bool s_add_i32(Ref<Word> d, int a, int b, Ref<Word> scc) {
  return signedSum(d, long(a) + b, scc);
}

inline bool s_sub_i32(Ref<Word> d, int a, int b, Ref<Word> scc) {
  return signedSum(d, long(a) - b, scc);
}

inline bool s_and_saveexec_b32(Ref<Word> d, Word a, Ref<Word> exec, Ref<Word> scc) {
  return savingExec(d, a & exec.get(), exec, scc);
}

inline bool s_or_saveexec_b32(Ref<Word> d, Word a, Ref<Word> exec, Ref<Word> scc) {
  return savingExec(d, a | exec.get(), exec, scc);
}

inline bool s_and_not1_saveexec_b32(Ref<Word> d, Word a, Ref<Word> exec, Ref<Word> scc) {
  return savingExec(d, a & ~exec.get(), exec, scc);
}
