// The Node addon. Its one export takes a view of a thread's request record, and gives a function
// that does what the record asks for. That has no arguments, since passing them would cost more
// than a short list of calls.
#include "routines.h"
#include "tile-steps.h"

// What this needs of Node-API, whose headers may not be installed.
using Env = struct OpaqueEnv*;
using Value = struct OpaqueValue*;
using CallInfo = struct OpaqueCallInfo*;
using Size = decltype(sizeof 0);

extern "C" {
int napi_create_function(Env, const char* name, Size nameLength, Value (*)(Env, CallInfo),
                         void* data, Value* result);
int napi_get_cb_info(Env, CallInfo, Size* count, Value* arguments, Value* self, void** data);
int napi_get_typedarray_info(Env, Value, int* type, Size* length, void** data, Value* buffer,
                             Size* offset);
}

namespace {

Value work(Env env, CallInfo info) {
  void* words;
  napi_get_cb_info(env, info, nullptr, nullptr, nullptr, &words);
  const Record<HostField> request = {static_cast<int*>(words)};
  char* const heapStart = static_cast<char*>(words) - request[HostField::ownPlace];
  const Context context = {{heapStart, Place(request[HostField::base])}, request};
  if (HostWork(request[HostField::work]) == HostWork::calls)
    request[HostField::first] = runCalls(context);
  else
    stepsOnTiles(context);
  // Node's own code would run slowly while the upper halves of the vector registers are in use.
  __builtin_ia32_vzeroupper();
  return nullptr;
}

Value workerFor(Env env, CallInfo info) {
  Size count = 1;
  Value request, function;
  void* words;
  napi_get_cb_info(env, info, &count, &request, nullptr, nullptr);
  napi_get_typedarray_info(env, request, nullptr, nullptr, &words, nullptr, nullptr);
  napi_create_function(env, "", 0, work, words, &function);
  return function;
}

} // namespace

extern "C" [[gnu::visibility("default")]] Value napi_register_module_v1(Env env, Value) {
  Value function;
  napi_create_function(env, "", 0, workerFor, nullptr, &function);
  return function;
}
