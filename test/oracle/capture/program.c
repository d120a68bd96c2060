// The programs that the tests capture. Each is a function that gets a module's image, and whose
// result is the exit status. They are linked against the driver, but opened as a plugin is.
#include "cuda.h"

enum { THREADS = 32, RTLD_LAZY = 1 };

void *dlopen(const char *, int);
void *dlsym(void *, const char *);
int dprintf(int, const char *, ...);
void _exit(int);
int fork(void);
int pthread_create(u64 *, void *, void *(*)(void *), void *);
int pthread_join(u64, void **);
int wait(int *);

static u64 module;

static u32 *counting_from(u32 first, u64 count) {
  u32 *values;
  cuMemAlloc_v2(&values, count * sizeof(u32));
  for (u32 index = 0; index < count; index++) values[index] = first + index;
  return values;
}

static int launch(const char *name, void **parameters, void **extra) {
  u64 function;
  cuModuleGetFunction(&function, module, name);
  return cuLaunchKernel(function, 1, 1, 1, THREADS, 1, 1, 0, 0, parameters, extra);
}

static void add(unsigned short amount, u32 *values) {
  launch("add", (void *[]){&amount, &values}, 0);
}

int one_launch(const void *image) {
  cuModuleLoadData(&module, image);
  add(1, counting_from(0, THREADS));
  return 0;
}

int from_file(const void *file) {
  cuModuleLoad(&module, file);
  add(1, counting_from(0, THREADS));
  return 0;
}

int every_input(const void *image) {
  cuModuleLoadData(&module, image);
  u32 *bias, *values = counting_from(0, 2 * THREADS), *copy = counting_from(500, THREADS), **table;
  u64 size;
  cuModuleGetGlobal_v2(&bias, &size, module, "bias");
  *bias = 1000;
  add(3, values + THREADS);

  cuMemAlloc_v2(&table, sizeof *table);
  *table = values + THREADS;
  void *packed[] = {table, copy};
  size = sizeof packed;
  launch("gather", 0, (void *[]){(void *)1, packed, (void *)2, &size, 0});
  dprintf(1, "%u ", copy[1]);

  Resource resource = {0};
  Sampler sampler = {.address_modes = {3, 0}, .flags = 1};
  u64 texture, row = 1;
  cuArrayCreate_v2(&resource.array, &(ArrayDescriptor){THREADS, 2, 3, 1});
  for (u32 index = 0; index < 2 * THREADS; index++) resource.array->texels[index] = 7 * index;
  cuTexObjectCreate(&texture, &resource, &sampler, 0);
  launch("fetch", (void *[]){&row, &texture, &copy}, 0);
  dprintf(1, "%u", copy[1]);
  return 42;
}

// CUDA's runtime opens the driver, and asks it for each function.
int like_the_runtime(const void *fatbin) {
  typedef int (*Lookup)(const char *, void *, int, u64, int *);
  Lookup lookup = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuGetProcAddress_v2");
  int (*load)(u64 *, const void *), (*find)(u64 *, u64, const char *);
  int (*start)(LaunchConfig *, u64, void **, void **);
  lookup("cuGetProcAddress", &lookup, 13000, 0, 0);
  lookup("cuLibraryLoadData", &load, 13000, 0, 0);
  lookup("cuLibraryGetKernel", &find, 13000, 0, 0);
  lookup("cuLaunchKernelEx", &start, 13000, 2, 0);

  u64 library, kernel;
  const void *wrapper[] = {(void *)0x1466243b1, fatbin, 0};
  load(&library, wrapper);
  find(&kernel, library, "add");
  unsigned short amount = 9;
  u32 *values = counting_from(0, THREADS);
  LaunchConfig config = {{1, 1, 1}, {THREADS, 1, 1}, 48};
  start(&config, kernel, (void *[]){&amount, &values}, 0);

  u32 cluster[18] = {4, 0, 2, 1, 1};
  config.attributes = cluster;
  config.attribute_count = 1;
  return start(&config, kernel, (void *[]){&amount, &values}, 0);
}

int compiling(const void *ptx) {
  int (*get_cubin)(const void *, char *) =
      dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "nvrtcGetCUBIN");
  char cubin[64] = {0};
  get_cubin(ptx, cubin);
  return one_launch(cubin);
}

int large_buffers(const void *image) {
  cuModuleLoadData(&module, image);
  u32 *values = counting_from(0, 75000);
  for (int repeat = 0; repeat < 10; repeat++) add(1, values);
  return values[0];
}

static void *add_often(void *values) {
  for (int repeat = 0; repeat < 5; repeat++) add(1, values);
  return 0;
}

// All threads add to one buffer, and the process forks while they do.
int unruly(const void *image) {
  cuModuleLoadData(&module, image);
  u32 *values = counting_from(0, THREADS);
  u64 threads[3];
  for (int index = 0; index < 3; index++) pthread_create(&threads[index], 0, add_often, values);
  if (fork() == 0) _exit(one_launch(image));
  for (int index = 0; index < 3; index++) pthread_join(threads[index], 0);
  wait(0);
  dprintf(1, "%u", values[0]);
  return launch("crash", 0, 0);
}

int awkward(const void *image) {
  cuModuleLoadData(&module, image);
  u32 *values = counting_from(0, THREADS);
  u64 graph;
  cuStreamBeginCapture_v2(5, 0);
  add(1, values);
  int ended = cuStreamEndCapture(5, &graph);
  add(1, values);
  int refused = launch("gather", 0, 0);
  launch("spin", 0, 0);
  dprintf(1, "%d %d %u", ended, refused, values[0]);
  return 0;
}
