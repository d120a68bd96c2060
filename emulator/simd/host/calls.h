// Runs a list of routine calls, as ../wasm/routine-calls.ts does. A routine's signature says how
// its operands are passed, so that each can be written as a plain function of values.
#pragma once

#include "heap.h"

struct Call {
  int head;
  // d, a, b and c.
  int operands[CALL_WORDS - 1];
};

// Runs the calls from `call` on. Returns the first that declines, with nothing changed, or `end`.
// The context comes in parts, which stay in registers.
using Runner = const Call*(Heap heap, Record<HostField> request, const Call* call, const Call* end);

// Hands on to the runner of `call`.
inline Runner dispatch;

template <typename T>
struct Operand {
  static T of(const Heap& heap, int operand) { return load<T>(heap.operand(operand)); }
};

template <typename T>
struct Operand<Ref<T>> {
  static Ref<T> of(const Heap& heap, int operand) { return {heap.operand(operand)}; }
};

template <>
struct Operand<Number> {
  static Number of(const Heap&, int operand) { return {-operand}; }
};

template <typename Result, typename... Operands>
Result apply(Result routine(Operands...), const Heap& heap, const int* operands) {
  return [&]<int... N>(Indexes<int, N...>) {
    return routine(Operand<Operands>::of(heap, operands[N])...);
  }(__make_integer_seq<Indexes, int, sizeof...(Operands)>());
}

// Gets a, b and c, and returns d.
template <typename Result, typename... Operands>
bool run(Result routine(Operands...), const Context& context, const Call& call) {
  store(context.operand(call.operands[0]), apply(routine, context, call.operands + 1));
  return true;
}

// The same, but it can decline.
template <typename Result, typename... Operands>
bool run(Checked<Result> routine(Operands...), const Context& context, const Call& call) {
  const auto [value, declines] = apply(routine, context, call.operands + 1);
  if (declines)
    return false;
  store(context.operand(call.operands[0]), value);
  return true;
}

// Gets d too.
template <typename... Operands>
bool run(bool routine(Operands...), const Context& context, const Call& call) {
  return apply(routine, context, call.operands);
}

// Gets the call itself.
inline bool run(bool routine(const Heap&, const Call&), const Context& context, const Call& call) {
  return routine(context, call);
}

// Gets a record.
template <typename Field>
bool run(bool routine(const Context&, Record<Field>), const Context& context, const Call& call) {
  return routine(context, context.record<Field>(call.operands[0]));
}

// Each routine ends in its own jump to the next, which the CPU predicts far better than one shared
// jump. Calls of the same routine in a row need no jump at all.
template <auto ROUTINE>
const Call* runner(Heap heap, Record<HostField> request, const Call* call, const Call* end) {
  const int head = call->head;
  do {
    if (!run(ROUTINE, {heap, request}, *call))
      return call;
  } while (++call < end && call->head == head);
  [[clang::musttail]] return dispatch(heap, request, call, end);
}

inline const Call* decline(Heap, Record<HostField>, const Call* call, const Call*) { return call; }
