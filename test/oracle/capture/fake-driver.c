// A stand-in for the CUDA driver and NVRTC, in host memory. A kernel's handle is its first letter.
#include "cuda.h"

enum { INVALID_VALUE = 1, NOT_FOUND = 500, NOT_READY = 600, CAPTURE_INVALIDATED = 901 };

typedef struct {
  u64 x, y;
  u32 memory_type;
  void *host;
  u64 device;
  Array *array;
  u64 pitch;
} CopyEnd;

typedef struct {
  CopyEnd source, destination;
  u64 row_bytes, rows;
} Copy;

static _Alignas(4096) char heap[16][1 << 20];
static u64 sizes[16], allocations;
static u32 bias, threads_run = 100;
static Array array;
static int is_capturing, is_spoilt, is_spinning;

int cuCtxGetCurrent(u64 *context) { return *context = 1, 0; }
int cuCtxGetDevice(int *device) { return *device = 0; }
int cuDeviceGetAttribute(int *value, int which, int device) {
  return *value = which == 75 ? 8 : 6, 0;
}
int cuEventCreate(u64 *event, u32 flags) { return *event = 1, 0; }
int cuEventQuery(u64 event) { return is_spinning ? NOT_READY : 0; }
int cuStreamBeginCapture_v2(u64 stream, int mode) { return is_capturing = 1, 0; }

int cuStreamEndCapture(u64 stream, u64 *graph) {
  is_capturing = 0;
  return is_spoilt ? CAPTURE_INVALIDATED : 0;
}

#ifdef LIKE_ZLUDA
int cuCtxSynchronize(void) { return is_spoilt |= is_capturing, 0; }
#else
int cuCtxRecordEvent(u64 context, u64 event) { return is_spoilt |= is_capturing, 0; }
#endif

int cuModuleLoad(u64 *module, const char *file) { return *module = 7, 0; }
int cuModuleLoadData(u64 *module, const void *image) { return *module = 7, 0; }
int cuModuleGetFunction(u64 *function, u64 module, const char *name) {
  return *function = *name, 0;
}

int cuModuleGetGlobal_v2(u32 **address, u64 *size, u64 module, const char *name) {
  *address = *name == 'b' ? &bias : &threads_run;
  *size = sizeof(u32);
  return module == 7 ? 0 : NOT_FOUND;
}

static int load_library(u64 *library, const void *image) { return *library = 8, 0; }

int cuLibraryGetGlobal(u32 **address, u64 *size, u64 library, const char *name) {
  return cuModuleGetGlobal_v2(address, size, library - 1, name);
}

int cuMemAlloc_v2(void *address, u64 size) {
  sizes[allocations] = size;
  *(char **)address = heap[allocations++];
  return 0;
}

int cuMemGetAddressRange_v2(char **base, u64 *size, u64 address) {
  u64 offset = address - (u64)heap, number = offset / sizeof *heap;
  if (number >= allocations || offset % sizeof *heap >= sizes[number]) return NOT_FOUND;
  *base = heap[number];
  *size = sizes[number];
  return 0;
}

int cuMemcpyDtoH_v2(void *to, void *from, u64 size) { return memcpy(to, from, size), 0; }

int cuArrayCreate_v2(Array **created, ArrayDescriptor *descriptor) {
  array.descriptor = *descriptor;
  return *created = &array, 0;
}

int cuTexObjectCreate(u64 *texture, Resource *resource, Sampler *sampler, void *view) {
  return *texture = 1, 0;
}

int cuMemcpy2D_v2(Copy *job) {
  return memcpy(job->destination.host, job->source.array->texels, job->row_bytes * job->rows), 0;
}

static int run(u64 kernel, u32 threads, void **parameters) {
  if (kernel == 'c') abort();
  if (kernel == 's') return is_spinning = 1, 0;
  if (!parameters) return INVALID_VALUE;
  for (u32 thread = 0; thread < threads; thread++) {
    if (kernel == 'a') {
      (*(u32 **)parameters[1])[thread] += *(unsigned short *)parameters[0] + bias;
      __atomic_add_fetch(&threads_run, 1, __ATOMIC_RELAXED);
    } else if (kernel == 'g') {
      (*(u32 **)parameters[1])[thread] = (**(u32 ***)parameters[0])[thread];
    } else {
      u64 row = *(u64 *)parameters[0];
      (*(u32 **)parameters[2])[thread] = array.texels[row * array.descriptor.width + thread];
    }
  }
  return 0;
}

int cuLaunchKernel(u64 function, u32 grid_x, u32 grid_y, u32 grid_z, u32 block_x, u32 block_y,
                   u32 block_z, u32 shared, u64 stream, void **parameters, void **extra) {
  if (!extra) return run(function, block_x, parameters);
  char *packed = extra[1];
  return run(function, block_x, (void *[]){packed, packed + 8});
}

static int launch_extended(LaunchConfig *config, u64 kernel, void **parameters, void **extra) {
  return run(kernel, config->block[0], parameters);
}

int cuGetProcAddress_v2(const char *name, void **function, int version, u64 flags, int *status) {
  if (strcmp(name, "cuGetProcAddress") == 0) return *function = cuGetProcAddress_v2, 0;
  if (strcmp(name, "cuLibraryLoadData") == 0) return *function = load_library, 0;
  if (strcmp(name, "cuLibraryGetKernel") == 0) return *function = cuModuleGetFunction, 0;
  if (strcmp(name, "cuLaunchKernelEx") == 0) return *function = launch_extended, 0;
  return NOT_FOUND;
}

// An NVRTC program is here the text of its PTX.
u64 strlen(const char *);
int nvrtcGetCUBIN(const char *program, char *cubin) { return memcpy(cubin, "\177ELF", 4), 0; }
int nvrtcGetPTXSize(const char *program, u64 *size) { return *size = strlen(program) + 1, 0; }
int nvrtcGetPTX(const char *program, char *ptx) {
  return memcpy(ptx, program, strlen(program) + 1), 0;
}
