// As much of the driver API and the C library as the fake driver and its program share.
typedef unsigned u32;
typedef unsigned long u64;

typedef struct {
  u32 grid[3], block[3], shared;
  u64 stream;
  void *attributes;
  u32 attribute_count;
} LaunchConfig;

typedef struct {
  u64 width, height;
  u32 format, channels;
} ArrayDescriptor;

typedef struct {
  ArrayDescriptor descriptor;
  u32 texels[64];
} Array;

typedef struct {
  u32 type;
  Array *array;
  u64 rest[16];
} Resource;

typedef struct {
  u32 address_modes[3], filter, flags, rest[21];
} Sampler;

int cuModuleLoad(u64 *module, const char *file);
int cuModuleLoadData(u64 *module, const void *image);
int cuModuleGetFunction(u64 *function, u64 module, const char *name);
int cuModuleGetGlobal_v2(u32 **address, u64 *size, u64 module, const char *name);
int cuMemAlloc_v2(void *address, u64 size);
int cuLaunchKernel(u64 function, u32 grid_x, u32 grid_y, u32 grid_z, u32 block_x, u32 block_y,
                   u32 block_z, u32 shared, u64 stream, void **parameters, void **extra);
int cuStreamBeginCapture_v2(u64 stream, int mode);
int cuStreamEndCapture(u64 stream, u64 *graph);
int cuArrayCreate_v2(Array **array, ArrayDescriptor *descriptor);
int cuTexObjectCreate(u64 *texture, Resource *resource, Sampler *sampler, void *view);

void abort(void);
void *memcpy(void *, const void *, u64);
int strcmp(const char *, const char *);
