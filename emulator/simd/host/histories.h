// The race detector's usual case: an access that adds to a history and leads to no finding.
// ../wasm/memory/histories.ts has the rules in full, and takes every other case.
#pragma once

#include "heap.h"

// No cell holds this.
constexpr int NO_CELL = -1;

// `EntryField`
struct Entry {
  int length, site, actor, time;

  int kind() const { return actor & ((1 << KIND_BITS) - 1); }
  int wave() const { return actor >> KIND_BITS; }
};

class Histories {
public:
  explicit Histories(const Context& context)
      : heap_(context),
        state_(context.record<HistoriesField>(context.request[HostField::histories])),
        wave_(context.record<WaveField>(state_[HistoriesField::wave])) {}

  int blockNumber() const { return wave_[WaveField::block]; }
  bool isShared(Place region) const { return region == Place(wave_[WaveField::shared]); }
  long turn() const { return state_.wide(HistoriesField::turn); }
  int ownTime() const { return timeIn(WaveField::clock, wave_[WaveField::index]); }

  // What an access by the running wave makes of `cell`. `NO_CELL` if WebAssembly has to say.
  int nextCell(int cell, int site, int kind, Place region) const {
    const int index = wave_[WaveField::index];
    const Entry access = {cell, site, index << KIND_BITS | kind, ownTime()};
    heap_.at<int>(detector()[DetectorField::latest])[index] = access.time;

    const Record<TransitionField> transition = find(access);
    if (isCurrent(transition))
      return transition[TransitionField::rivalStore] ? NO_CELL
                                                     : transition[TransitionField::nextCell];
    const bool fillsTable = state_[HistoriesField::transitionCount] + 1 >= tableSize() / 2;
    const int next = fillsTable ? NO_CELL : applyRules(cell, access, region);
    if (next == NO_CELL)
      return NO_CELL;
    store(transition.words, access);
    transition.setWide(TransitionField::generation, state_.wide(HistoriesField::generation));
    transition[TransitionField::nextCell] = next;
    transition[TransitionField::rivalStore] = 0;
    state_[HistoriesField::transitionCount]++;
    return next;
  }

private:
  Record<DetectorField> detector() const {
    return heap_.record<DetectorField>(wave_[WaveField::detector]);
  }

  int timeIn(WaveField clock, int wave) const { return heap_.at<int>(wave_[clock])[wave]; }
  int tableSize() const { return 1 << state_[HistoriesField::transitionBits]; }

  bool isCurrent(Record<TransitionField> transition) const {
    return transition.wide(TransitionField::generation) == state_.wide(HistoriesField::generation);
  }

  // The transition that starts like `key`, or the free place for it.
  Record<TransitionField> find(Entry key) const {
    const unsigned hash = key.length * CELL_HASH + key.site * SITE_HASH +
                          (key.actor + (key.time << TIME_HASH_SHIFT)) * ACTOR_HASH;
    int* const table = heap_.at<int>(state_[HistoriesField::transitions]);
    for (int index = hash >> (32 - state_[HistoriesField::transitionBits]);; index++) {
      const Record<TransitionField> each = {table + int(TransitionField::count) *
                                                        (index & (tableSize() - 1))};
      if (!isCurrent(each) || load<__int128>(each.words) == as<__int128>(key))
        return each;
    }
  }

  static bool conflict(int first, int second) {
    return !(first & second & ATOMIC) && ((first | second) & (WRITTEN | POLLING)) == WRITTEN;
  }

  static bool covers(int covering, int covered) {
    return covering == WRITTEN || covering == covered;
  }

  bool isUnseen(Entry earlier, Entry access) const {
    const WaveField seen = access.kind() == READ ? WaveField::visible : WaveField::landed;
    return earlier.kind() & WRITTEN && earlier.wave() != access.wave() &&
           earlier.time > timeIn(seen, earlier.wave());
  }

  // The number of the history after the access, or `NO_CELL`.
  int extend(int number, Entry access, bool isGlobal) const {
    const Record<DetectorField> detector = this->detector();
    Entry* const entries = heap_.at<Entry>(detector[DetectorField::entries]);
    const int used = detector[DetectorField::used];
    const int start = number - detector[DetectorField::firstNumber];
    const int length = start < 0 ? 0 : entries[start].length;
    if (used + length >= detector[DetectorField::capacity])
      return NO_CELL;

    int end = used;
    bool addsNothing = false;
    for (int index = start; index < start + length; index++) {
      const Entry earlier = entries[index];
      const bool isOrdered = earlier.time <= timeIn(WaveField::clock, earlier.wave());
      if (conflict(earlier.kind(), access.kind()) &&
          (!isOrdered || (isGlobal && isUnseen(earlier, access))))
        return NO_CELL;
      const bool sameInterval = earlier.wave() == access.wave() && earlier.time == access.time;
      addsNothing |= sameInterval && covers(earlier.kind(), access.kind());
      if (!isOrdered || !covers(access.kind(), earlier.kind()))
        entries[end++] = earlier;
    }
    if (addsNothing)
      return number;
    entries[end++] = access;
    entries[used].length = end - used;
    detector[DetectorField::used] = end;
    return detector[DetectorField::firstNumber] + used;
  }

  static int flagsAfter(int cell, int kind) {
    const int flags = (cell & FLAGS) | (kind & (READ | WRITTEN));
    const bool wasUpdated = cell & UPDATED;
    if (kind & UPDATING) {
      const bool followsOtherUse = !wasUpdated && cell & (READ | WRITTEN);
      return flags | UPDATED | (followsOtherUse ? ORDER_MATTERS : 0);
    }
    const bool isReadAndWritten = (flags & (READ | WRITTEN)) == (READ | WRITTEN);
    return flags | (wasUpdated || isReadAndWritten ? ORDER_MATTERS : 0);
  }

  int applyRules(int cell, Entry access, Place region) const {
    const int kind = access.kind();
    const bool isFromEarlierBlock =
        cell != 0 && cell >> FLAG_BITS < detector()[DetectorField::firstOfBlock];
    const int flags = flagsAfter(cell, kind) | (isFromEarlierBlock ? SEVERAL_BLOCKS : 0);
    const bool meetsStoreOfEarlierBlock = flags == (WRITTEN | SEVERAL_BLOCKS) && !isShared(region);
    if (meetsStoreOfEarlierBlock)
      return NO_CELL;
    const int number = extend(cell >> FLAG_BITS, access, !isShared(region));
    if (number == NO_CELL)
      return NO_CELL;
    if (kind & WRITTEN && !isShared(region))
      heap_.at<int>(detector()[DetectorField::latestStores])[access.wave()] = access.time;
    return number << FLAG_BITS | flags;
  }

  const Heap heap_;
  const Record<HistoriesField> state_;
  const Record<WaveField> wave_;
};
