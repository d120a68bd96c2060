// `splice capture` preloads this into a CUDA program. It reports the calls in HOOKS to splice over
// a socket, and then reads memory and calls the driver as splice asks. It decides nothing itself:
// connection.ts is the other end. It includes no header, so clang and lld alone can build it.

using Word = unsigned long;

// Every hooked function takes only integers and pointers, so one signature forwards them all.
constexpr int MAX_ARGUMENTS = 11;
#define PARAMETERS                                                                                 \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k
using Function = Word (*)(PARAMETERS);

// ---- What we use of the GNU C library

struct SocketAddress {
  unsigned short family;
  char path[108];
};
struct AddressInfo {
  const char* file;
  void* base;
  const char* symbol;
  void* symbol_address;
};
struct Mutex {
  Word state[8];
};

extern "C" {
int* __errno_location();
int __register_atfork(void (*before)(), void (*in_parent)(), void (*in_child)(), void* owner);
int close(int);
int connect(int, const SocketAddress*, unsigned);
int dladdr(const void*, AddressInfo*);
int dlclose(void*);
void* dlopen(const char*, int);
void* dlvsym(void*, const char*, const char*);
char* getenv(const char*);
int getpid();
void* mmap(void*, Word, int, int, int, long);
int pthread_mutex_lock(Mutex*);
int pthread_mutex_unlock(Mutex*);
long recv(int, void*, Word, int);
long send(int, const void*, Word, int);
int socket(int, int, int);
Word strcspn(const char*, const char*);
Word strlen(const char*);
int strncmp(const char*, const char*, Word);
char* strncpy(char*, const char*, Word);
}

namespace {

constexpr int EINTR = 4, EFAULT = 14;
constexpr int AF_UNIX = 1, SOCK_STREAM = 1, SOCK_CLOEXEC = 0x80000, MSG_NOSIGNAL = 0x4000;
constexpr int PROT_READ_WRITE = 3, MAP_PRIVATE_ANONYMOUS = 0x22;
constexpr int RTLD_LAZY = 1, RTLD_NOLOAD = 4;
#define RTLD_DEFAULT nullptr
#define RTLD_NEXT reinterpret_cast<void*>(-1)

#ifdef __x86_64__
constexpr char DLSYM_VERSION[] = "GLIBC_2.2.5";
#else
constexpr char DLSYM_VERSION[] = "GLIBC_2.17";
#endif

using Dlsym = void* (*)(void*, const char*);

Dlsym real_dlsym() {
  static Dlsym known;
  Dlsym found = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!found)
    found = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", DLSYM_VERSION));
  __atomic_store_n(&known, found, __ATOMIC_RELAXED);
  return found;
}

// Null unless the library is loaded already.
void* find_in_library(const char* file, const char* name) {
  void* library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
  if (!library)
    return nullptr;
  void* function = real_dlsym()(library, name);
  dlclose(library);
  return function;
}

// ---- The hooked functions

enum class Kind {
  Lookup, // It hands out other functions, which get hooked in turn.
  Before, // splice hears of it first, and no other hooked call is reported until it returns.
  After,  // splice hears of it once it has succeeded.
};

struct Hook {
  const char* name;
  Kind kind;
};

constexpr Hook HOOKS[] = {
    {"cuGetProcAddress", Kind::Lookup},
    {"cuLaunchKernel", Kind::Before},
    {"cuLaunchKernelEx", Kind::Before},
    {"cuLaunchCooperativeKernel", Kind::Before},
    {"cuGraphLaunch", Kind::Before},
    {"cuStreamBeginCapture", Kind::Before},
    {"cuStreamBeginCaptureToGraph", Kind::Before},
    {"cuStreamEndCapture", Kind::Before},
    {"cuModuleLoad", Kind::After},
    {"cuModuleLoadData", Kind::After},
    {"cuModuleLoadDataEx", Kind::After},
    {"cuModuleLoadFatBinary", Kind::After},
    {"cuModuleGetFunction", Kind::After},
    {"cuLibraryLoadData", Kind::After},
    {"cuLibraryLoadFromFile", Kind::After},
    {"cuLibraryGetKernel", Kind::After},
    {"cuLibraryGetModule", Kind::After},
    {"cuKernelGetFunction", Kind::After},
    {"cuArrayCreate", Kind::After},
    {"cuArray3DCreate", Kind::After},
    {"cuArrayDestroy", Kind::Before},
    {"cuTexObjectCreate", Kind::After},
    {"cuTexObjectDestroy", Kind::Before},
    {"cuSurfObjectCreate", Kind::After},
    {"cuSurfObjectDestroy", Kind::Before},
    {"nvrtcGetCUBIN", Kind::After},
};
constexpr int HOOK_COUNT = sizeof HOOKS / sizeof *HOOKS;

// Suffixes such as _v2 and _ptsz do not count: those variants start with the same arguments.
const Hook* hook_named(const char* name) {
  Word length = strcspn(name, "_");
  for (const Hook& hook : HOOKS) {
    if (strlen(hook.name) == length && strncmp(hook.name, name, length) == 0)
      return &hook;
  }
  return nullptr;
}

struct Call {
  Function function;
  Word arguments[MAX_ARGUMENTS];
  bool has_run = false;
  Word result = 0;

  // However the talk with splice goes, the program's call is made exactly once.
  Word run_once() {
    const Word* a = arguments;
    if (!has_run)
      result = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
    has_run = true;
    return result;
  }

  bool succeeds() {
    return static_cast<int>(run_once()) == 0;
  }
};

// ---- The talk with splice

constexpr Word SCRATCH_BYTES = 32 << 20;

struct Event {
  char name[48];
  Word process;
  Word scratch;
  Word arguments[MAX_ARGUMENTS];
};

enum class Operation : Word { Resume, Proceed, Call, Read };

// It is followed by `input_bytes` for the start of the scratch memory.
struct Request {
  Operation operation;
  char name[48];
  Word input_bytes;
  Word arguments[MAX_ARGUMENTS];
};

constexpr Word NO_SUCH_FUNCTION = 801; // CUDA_ERROR_NOT_SUPPORTED
constexpr int NOT_YET_OPEN = -2, CLOSED = -1;

// The lock guards the other two.
Mutex lock;
int channel = NOT_YET_OPEN;
void* scratch;

// The driver's calls of its own functions, and those that splice asks for, are not reported.
[[gnu::tls_model("initial-exec")]] thread_local bool is_inside_hook;

void hang_up() {
  if (channel >= 0)
    close(channel);
  channel = CLOSED;
}

// The thread that held the lock does not exist in a forked child, and the socket is the parent's.
void start_afresh() {
  hang_up();
  channel = NOT_YET_OPEN;
  lock = {};
}

[[gnu::constructor]] void watch_forks() {
  __register_atfork(nullptr, nullptr, start_afresh, nullptr);
}

void open_channel() {
  channel = CLOSED;
  const char* path = getenv("SPLICE_CAPTURE_SOCKET");
  scratch = mmap(nullptr, SCRATCH_BYTES, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0);
  if (!path || reinterpret_cast<long>(scratch) == -1)
    return;
  SocketAddress address = {AF_UNIX, {}};
  strncpy(address.path, path, sizeof address.path - 1);
  channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(channel, &address, sizeof address) != 0)
    hang_up();
}

// Returns how many bytes were left when it failed.
Word send_bytes(const void* start, Word size) {
  for (auto next = static_cast<const char*>(start); size > 0;) {
    long count = send(channel, next, size, MSG_NOSIGNAL);
    if (count < 0 && *__errno_location() == EINTR)
      continue;
    if (count < 0)
      break;
    next += count;
    size -= count;
  }
  return size;
}

bool receive_bytes(void* start, Word size) {
  for (auto next = static_cast<char*>(start); size > 0;) {
    long count = recv(channel, next, size, 0);
    if (count < 0 && *__errno_location() == EINTR)
      continue;
    if (count <= 0)
      return false;
    next += count;
    size -= count;
  }
  return true;
}

// The system does the reading, so a bad address is an error and no crash. Filler then makes up
// the size, and the result says how much of it.
Word send_memory(Word address, Word size) {
  Word missing = send_bytes(reinterpret_cast<void*>(address), size);
  if (missing > 0 && *__errno_location() == EFAULT)
    send_bytes(scratch, missing);
  return missing;
}

// Looks in the library of the hooked function, and then in the C library.
Word call_for_splice(const Request& request, Function hooked) {
  AddressInfo library;
  void* found = nullptr;
  if (dladdr(reinterpret_cast<void*>(hooked), &library))
    found = find_in_library(library.file, request.name);
  if (!found)
    found = find_in_library("libc.so.6", request.name);
  if (!found)
    return NO_SUCH_FUNCTION;
  Call call = {reinterpret_cast<Function>(found), {}};
  __builtin_memcpy(call.arguments, request.arguments, sizeof call.arguments);
  return call.run_once();
}

// Returns false if splice is gone.
bool serve_requests(Call& call) {
  Request request;
  while (receive_bytes(&request, sizeof request) && receive_bytes(scratch, request.input_bytes)) {
    Word result = 0;
    switch (request.operation) {
    case Operation::Resume:
      return true;
    case Operation::Proceed:
      result = call.run_once();
      break;
    case Operation::Call:
      result = call_for_splice(request, call.function);
      break;
    case Operation::Read:
      result = send_memory(request.arguments[0], request.arguments[1]);
      break;
    }
    send_bytes(&result, sizeof result);
  }
  return false;
}

void report(const Hook& hook, Call& call) {
  pthread_mutex_lock(&lock);
  if (channel == NOT_YET_OPEN)
    open_channel();
  if (channel != CLOSED) {
    Event event = {{}, static_cast<Word>(getpid()), reinterpret_cast<Word>(scratch), {}};
    strncpy(event.name, hook.name, sizeof event.name - 1);
    __builtin_memcpy(event.arguments, call.arguments, sizeof event.arguments);
    if (send_bytes(&event, sizeof event) > 0 || !serve_requests(call))
      hang_up();
  }
  // Under the lock, so that it cannot slip into the recording of another thread's launch.
  call.run_once();
  pthread_mutex_unlock(&lock);
}

// ---- The ways in

void* wrap(const Hook& hook, void* function);

// cuGetProcAddress(name, &function, ...) is how CUDA's runtime finds the driver's functions.
void wrap_found_function(const Call& lookup) {
  auto function = reinterpret_cast<void**>(lookup.arguments[1]);
  const Hook* hook = hook_named(reinterpret_cast<const char*>(lookup.arguments[0]));
  if (hook && *function)
    *function = wrap(*hook, *function);
}

Word intercept(const Hook& hook, Call call) {
  if (is_inside_hook)
    return call.run_once();
  is_inside_hook = true;
  if (hook.kind == Kind::Lookup) {
    if (call.succeeds())
      wrap_found_function(call);
  } else if (hook.kind == Kind::Before || call.succeeds()) {
    report(hook, call);
  }
  is_inside_hook = false;
  return call.result;
}

// One name stands for several functions: by version, and by which stream is the default.
// Each gets a slot, and a wrapper that knows that slot.
constexpr int SLOTS_PER_HOOK = 12;
void* slots[HOOK_COUNT * SLOTS_PER_HOOK];

template <int Slot>
Word wrapper(PARAMETERS) {
  auto function = reinterpret_cast<Function>(__atomic_load_n(&slots[Slot], __ATOMIC_ACQUIRE));
  return intercept(HOOKS[Slot / SLOTS_PER_HOOK], {function, {ARGUMENTS}});
}

template <typename, int... Slots>
struct WrapperTable {
  static constexpr Function functions[] = {wrapper<Slots>...};
};
using Wrappers = __make_integer_seq<WrapperTable, int, HOOK_COUNT * SLOTS_PER_HOOK>;

void* wrap(const Hook& hook, void* function) {
  int first = (&hook - HOOKS) * SLOTS_PER_HOOK;
  for (int slot = first; slot < first + SLOTS_PER_HOOK; slot++) {
    void* holder = __sync_val_compare_and_swap(&slots[slot], nullptr, function);
    if (!holder || holder == function)
      return reinterpret_cast<void*>(Wrappers::functions[slot]);
  }
  return function;
}

// A driver that came in with a Python extension or a plugin is not among the global symbols.
void* find_driver_function(const char* name) {
  void* function = real_dlsym()(RTLD_NEXT, name);
  return function ? function : find_in_library("libcuda.so.1", name);
}

bool is_ours(void* function) {
  AddressInfo theirs, ours;
  return dladdr(function, &theirs) && dladdr(slots, &ours) && theirs.base == ours.base;
}

Word call_linked_function(const char* name, void** known, PARAMETERS) {
  void* function = __atomic_load_n(known, __ATOMIC_RELAXED);
  if (!function)
    function = find_driver_function(name);
  if (!function)
    return NO_SUCH_FUNCTION;
  __atomic_store_n(known, function, __ATOMIC_RELAXED);
  return intercept(*hook_named(name), {reinterpret_cast<Function>(function), {ARGUMENTS}});
}

} // namespace

// For programs that open the driver themselves.
extern "C" void* dlsym(void* library, const char* name) {
  const Hook* hook = is_inside_hook || library == RTLD_NEXT ? nullptr : hook_named(name);
  if (void* function = hook ? real_dlsym()(library, name) : nullptr) {
    if (is_ours(function))
      function = find_driver_function(name);
    return function ? wrap(*hook, function) : nullptr;
  }
  // What RTLD_NEXT and RTLD_DEFAULT find depends on the caller, which a tail call leaves as it is.
  [[clang::musttail]] return real_dlsym()(library, name);
}

// For programs that are linked against the driver.
#define EXPORT(name)                                                                               \
  extern "C" Word name(PARAMETERS) {                                                               \
    static void* known;                                                                            \
    return call_linked_function(#name, &known, ARGUMENTS);                                         \
  }

EXPORT(cuGetProcAddress)
EXPORT(cuGetProcAddress_v2)
EXPORT(cuLaunchKernel)
EXPORT(cuLaunchKernel_ptsz)
EXPORT(cuLaunchKernelEx)
EXPORT(cuLaunchKernelEx_ptsz)
EXPORT(cuLaunchCooperativeKernel)
EXPORT(cuLaunchCooperativeKernel_ptsz)
EXPORT(cuGraphLaunch)
EXPORT(cuGraphLaunch_ptsz)
EXPORT(cuStreamBeginCapture_v2)
EXPORT(cuStreamBeginCapture_v2_ptsz)
EXPORT(cuStreamBeginCaptureToGraph)
EXPORT(cuStreamBeginCaptureToGraph_ptsz)
EXPORT(cuStreamEndCapture)
EXPORT(cuStreamEndCapture_ptsz)
EXPORT(cuModuleLoad)
EXPORT(cuModuleLoadData)
EXPORT(cuModuleLoadDataEx)
EXPORT(cuModuleLoadFatBinary)
EXPORT(cuModuleGetFunction)
EXPORT(cuLibraryLoadData)
EXPORT(cuLibraryLoadFromFile)
EXPORT(cuLibraryGetKernel)
EXPORT(cuLibraryGetModule)
EXPORT(cuKernelGetFunction)
EXPORT(cuArrayCreate_v2)
EXPORT(cuArray3DCreate_v2)
EXPORT(cuArrayDestroy)
EXPORT(cuTexObjectCreate)
EXPORT(cuTexObjectDestroy)
EXPORT(cuSurfObjectCreate)
EXPORT(cuSurfObjectDestroy)
