// A stand-in for the CUDA driver, in host memory, with three built-in "kernels".
// It needs no C library, so that clang and lld alone can build it.
typedef unsigned char u8;
typedef unsigned u32;
typedef unsigned long u64;

enum { NO_DEVICE = 100, INVALID_PTX = 218, NOT_FOUND = 500, ILLEGAL_ADDRESS = 700 };

typedef struct {
  u64 width, height, depth;
  u32 format, channels, flags;
} ArrayDescriptor;

typedef struct {
  ArrayDescriptor descriptor;
  u8 texels[256];
} Array;

typedef struct {
  u64 x, y;
  u32 memory_type;
  u8 *host;
  u64 device;
  Array *array;
  u64 pitch;
} CopyEnd;

typedef struct {
  CopyEnd source, destination;
  u64 row_bytes, rows;
} Copy;

typedef struct {
  u32 type;
  Array *array;
} Resource;

typedef struct {
  u32 address_modes[3], filter, flags;
} Sampler;

typedef struct {
  Array *array;
  Sampler sampler;
} Texture;

static _Alignas(16) u8 heap[1 << 16];
static u64 heap_used;
static u32 live_objects, bias, shared_limit;

static void copy(void *to, const void *from, u64 size) {
  for (u64 i = 0; i < size; i++) ((u8 *)to)[i] = ((const u8 *)from)[i];
}

static int starts_with(const char *text, const char *prefix) {
  while (*prefix)
    if (*text++ != *prefix++) return 0;
  return 1;
}

static void *create(u64 size) {
  void *object = heap + heap_used;
  heap_used += (size + 15) & ~15ul;
  live_objects++;
  return object;
}

static int destroy(void) {
  live_objects--;
  return 0;
}

#ifdef WITHOUT_CARD
int cuInit(u32 flags) { return NO_DEVICE; }
#else
int cuInit(u32 flags) { return 0; }
#endif

int cuGetErrorString(u32 status, const char **text) { return *text = "fake cause", 0; }
int cuDriverGetVersion(int *version) { return *version = 12040, 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = 0; }
#ifdef AS_ZLUDA
static const char NAME[] = "Fake [ZLUDA]";
#else
static const char NAME[] = "Fake";
#endif

int cuDeviceGetName(char *name, int size, int device) { return copy(name, NAME, sizeof NAME), 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { return *value = which - 67, 0; }
int cuCtxCreate_v2(u64 *context, u32 flags, int device) { return *context = 1, 0; }
int cuCtxDestroy_v2(u64 context) { return bias = 0; }
int cuCtxSynchronize(void) { return 0; }
int cuFuncSetAttribute(u64 function, int which, int value) { return shared_limit = value, 0; }

int cuModuleLoadDataEx(u64 *module, const char *text, u32 count, u32 *options, char **values) {
  static const char log[] = "ptxas application ptx input, line 3; error : refused";
  if (!starts_with(text, "// refuse")) return *module = 1, 0;
  copy(values[0], log, sizeof log);
  return INVALID_PTX;
}

int cuModuleGetFunction(u64 *function, u64 module, const char *name) {
  return *function = name[0], 0;
}

int cuModuleGetGlobal_v2(void **address, u64 *size, u64 module, const char *name) {
  *address = &bias;
  *size = sizeof bias;
  return starts_with(name, "bias") ? 0 : NOT_FOUND;
}

int cuMemAlloc_v2(void **address, u64 size) { return *address = create(size), 0; }
int cuMemFree_v2(void *address) { return destroy(); }
int cuMemcpyHtoD_v2(void *to, void *from, u64 size) { return copy(to, from, size), 0; }
int cuMemcpyDtoH_v2(void *to, void *from, u64 size) { return copy(to, from, size), 0; }

#ifdef AS_ZLUDA
typedef struct {
  u64 width, height;
  u32 format, channels;
} FlatDescriptor;

int cuArrayCreate_v2(Array **array, FlatDescriptor *flat) {
  ArrayDescriptor descriptor = {flat->width, flat->height, 0, flat->format, flat->channels, 0};
  *array = create(sizeof **array);
  copy(*array, &descriptor, sizeof descriptor);
  return 0;
}
#else
int cuArray3DCreate_v2(Array **array, ArrayDescriptor *descriptor) {
  *array = create(sizeof **array);
  copy(*array, descriptor, sizeof *descriptor);
  return 0;
}
#endif

int cuArrayDestroy(Array *array) { return destroy(); }

static u8 *bytes_of(CopyEnd *end) { return end->memory_type == 1 ? end->host : end->array->texels; }

int cuMemcpy2D_v2(Copy *job) {
  return copy(bytes_of(&job->destination), bytes_of(&job->source), job->row_bytes * job->rows), 0;
}

int cuTexObjectCreate(Texture **texture, Resource *resource, Sampler *sampler, void *view) {
  *texture = create(sizeof **texture);
  (*texture)->array = resource->array;
  copy(&(*texture)->sampler, sampler, sizeof *sampler);
  return 0;
}

int cuTexObjectDestroy(Texture *texture) { return destroy(); }

// Like ZLUDA, this driver has no surface objects.

int cuLaunchKernel(u64 function, u32 grid_x, u32 grid_y, u32 grid_z, u32 block_x, u32 block_y,
                   u32 block_z, u32 shared, void *stream, void **parameters, void **extra) {
  if (function == 'c') return ILLEGAL_ADDRESS;  // crash
  u32 *out = *(u32 **)parameters[1];
  if (function == 'e') {  // echo(u16 value, u32 *out)
    u32 value = *(unsigned short *)parameters[0] + bias;
    u32 seen[] = {value,   grid_x,  grid_y, grid_z,       block_x,
                  block_y, block_z, shared, shared_limit, live_objects};
    copy(out, seen, sizeof seen);
  } else {  // inspect(texture, u32 *out)
    Texture *texture = *(Texture **)parameters[0];
    ArrayDescriptor *shape = &texture->array->descriptor;
    u32 seen[] = {shape->width, shape->height, shape->format, shape->channels};
    copy(out, seen, sizeof seen);
    copy(out + 4, &texture->sampler, sizeof texture->sampler);
  }
  return 0;
}
