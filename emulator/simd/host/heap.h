// The memory that these routines share with WebAssembly's. A place is a byte offset into it.
#pragma once

// layouts.ts writes this one, from the enums that number the fields of each record.
#include "layouts.h"
#include "vectors.h"

using Place = unsigned;

// Both work at any alignment.
template <typename T>
T load(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof(T));
  return value;
}

template <typename T>
void store(void* to, T value) {
  __builtin_memcpy(to, &value, sizeof(T));
}

template <typename Field>
struct Record {
  int* words;

  int& operator[](Field field) const { return words[int(field)]; }

  // Of a field that has several words, from `field` on.
  int& operator()(Field field, int index) const { return words[int(field) + index]; }

  long wide(Field field) const { return load<long>(&(*this)[field]); }

  void setWide(Field field, long value) const { store(&(*this)[field], value); }
};

struct Heap {
  char* start;
  // Where the registers of the running wave are.
  Place base;

  template <typename T = char>
  T* at(Place place) const {
    return reinterpret_cast<T*>(start + place);
  }

  template <typename Field>
  Record<Field> record(Place place) const {
    return {at<int>(place)};
  }

  // An operand is an offset from the base, or a negated place.
  char* operand(int offset) const { return at(offset < 0 ? -offset : base + offset); }
};

// What a routine with a record gets beside it.
struct Context : Heap {
  Record<HostField> request;
};

// An operand that a routine reads and writes itself.
template <typename T>
struct Ref {
  char* address;

  T get(int offset = 0) const { return load<T>(address + offset); }

  void set(T value, int offset = 0) const { store(address + offset, value); }
};

// A negated operand that is no place, but a number.
struct Number {
  int value;
};

// The result of a routine that can decline.
template <typename T>
struct Checked {
  T value;
  bool declines;
};
