// A program on CUDA's runtime, with one kernel for each kind of input that a capture must find.
// It prints a checksum of all its results. With an argument, it also misbehaves in that way.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <cuda_fp16.h>
#include <mma.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

using namespace nvcuda;

constexpr int SIDE = 64;
constexpr int COUNT = SIDE * SIDE;

template <int Depth>
__global__ void multiply(const half* a, const half* b, float* product) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0.0f);
  for (int k = 0; k < Depth; k += 16) {
    wmma::load_matrix_sync(left, a + blockIdx.y * 16 * SIDE + k, SIDE);
    wmma::load_matrix_sync(right, b + blockIdx.x * 16 * SIDE + k, SIDE);
    wmma::mma_sync(sum, left, right, sum);
  }
  float* tile = product + blockIdx.y * 16 * SIDE + blockIdx.x * 16;
  wmma::store_matrix_sync(tile, sum, SIDE, wmma::mem_row_major);
}

__global__ void add_rows(int* const* rows, int* sums) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  sums[index] = rows[0][index] + rows[1][index];
}

__constant__ int weights[4];
__device__ int total = 5;

__global__ void weigh(int* values) {
  values[threadIdx.x] *= weights[threadIdx.x % 4];
  atomicAdd(&total, values[threadIdx.x]);
}

__global__ void resample(cudaTextureObject_t from, cudaSurfaceObject_t to) {
  float x = __fmul_rn(threadIdx.x, 0.0271f), y = __fmul_rn(blockIdx.x, 0.0193f);
  surf2Dwrite(tex2D<float>(from, x, y), to, threadIdx.x * sizeof(float), blockIdx.x);
}

__global__ void step(int* values, int amount) {
  values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

__global__ void await_flag(volatile int* flag) {
  while (*flag == 0) {
  }
}

unsigned checksum;

void check(int status, int line) {
  if (status == 0)
    return;
  printf("CUDA error %d at line %d\n", status, line);
  exit(1);
}
#define CHECK(call) check(call, __LINE__)

void add_to_checksum(const void* device, size_t bytes) {
  std::vector<unsigned char> host(bytes);
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaMemcpy(host.data(), device, bytes, cudaMemcpyDefault));
  for (unsigned char byte : host)
    checksum = checksum * 31 + byte;
}

template <typename T>
std::vector<T> random_values(float scale) {
  std::vector<T> values(COUNT);
  for (T& value : values)
    value = T((rand() % 2001 - 1000) * scale);
  return values;
}

template <typename T>
T* upload(const std::vector<T>& values) {
  T* device;
  CHECK(cudaMalloc(&device, values.size() * sizeof(T)));
  CHECK(cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyDefault));
  return device;
}

void run_products() {
  half *a = upload(random_values<half>(0.001f)), *b = upload(random_values<half>(0.001f));
  float* product = upload(std::vector<float>(COUNT));
  multiply<32><<<dim3(4, 4), 32>>>(a, b, product);
  for (int repeat = 0; repeat < 20; repeat++)
    multiply<64><<<dim3(4, 4), 32>>>(a, b, product);
  add_to_checksum(product, COUNT * sizeof(float));
}

void run_pointers_and_variables() {
  std::vector<int*> rows = {upload(random_values<int>(1)), upload(random_values<int>(1)) + 64};
  int* sums = upload(std::vector<int>(COUNT));
  int** table = upload(rows);
  void* parameters[] = {&table, &sums};
  CHECK(cudaLaunchCooperativeKernel(add_rows, 4, 64, parameters));
  const int host_weights[] = {3, -5, 7, 11};
  CHECK(cudaMemcpyToSymbol(weights, host_weights, sizeof host_weights));
  weigh<<<1, 64>>>(sums);
  weigh<<<1, 64>>>(sums);
  add_to_checksum(sums, COUNT * sizeof(int));
}

void run_images() {
  cudaResourceDesc from = {}, to = {};
  auto bytes = cudaCreateChannelDesc<unsigned char>(), floats = cudaCreateChannelDesc<float>();
  CHECK(cudaMallocArray(&from.res.array.array, &bytes, SIDE, SIDE));
  CHECK(cudaMallocArray(&to.res.array.array, &floats, SIDE, SIDE, cudaArraySurfaceLoadStore));
  auto texels = random_values<int>(1e6f);
  CHECK(cudaMemcpy2DToArray(from.res.array.array, 0, 0, texels.data(), SIDE, SIDE, SIDE,
                            cudaMemcpyHostToDevice));
  cudaTextureDesc sampler = {{cudaAddressModeWrap, cudaAddressModeMirror}, cudaFilterModeLinear};
  sampler.readMode = cudaReadModeNormalizedFloat;
  sampler.normalizedCoords = true;
  cudaTextureObject_t texture;
  cudaSurfaceObject_t surface;
  CHECK(cudaCreateTextureObject(&texture, &from, &sampler, nullptr));
  CHECK(cudaCreateSurfaceObject(&surface, &to));
  resample<<<SIDE, SIDE>>>(texture, surface);

  cudaResourceDesc pitched = {cudaResourceTypePitch2D};
  pitched.res.pitch2D = {upload(random_values<float>(1)), floats, 40, SIDE, SIDE * sizeof(float)};
  sampler.readMode = cudaReadModeElementType;
  sampler.normalizedCoords = false;
  CHECK(cudaCreateTextureObject(&texture, &pitched, &sampler, nullptr));
  resample<<<SIDE / 2, SIDE>>>(texture, surface);
  constexpr int ROW = SIDE * sizeof(float);
  float* result = upload(std::vector<float>(COUNT));
  CHECK(cudaMemcpy2DFromArray(result, ROW, to.res.array.array, 0, 0, ROW, SIDE, cudaMemcpyDefault));
  add_to_checksum(result, COUNT * sizeof(float));
}

// Two pieces of memory side by side, as growing pools map them. Returns an address near the seam.
int* map_two_pieces() {
  constexpr size_t PIECE = 2 << 20;
  CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr base;
  CHECK(cuMemAddressReserve(&base, 16 * PIECE, 0, 0, 0));
  for (int piece = 0; piece < 2; piece++) {
    CUmemGenericAllocationHandle memory;
    CHECK(cuMemCreate(&memory, PIECE, &properties, 0));
    CHECK(cuMemMap(base + piece * PIECE, PIECE, 0, memory, 0));
  }
  CHECK(cuMemSetAccess(base, 2 * PIECE, &access, 1));
  return reinterpret_cast<int*>(base + PIECE) - SIDE;
}

void run_kinds_of_memory() {
  int *pooled, *pinned, *managed, *huge;
  CHECK(cudaMallocAsync(&pooled, COUNT * sizeof(int), 0));
  CHECK(cudaMallocHost(&pinned, COUNT * sizeof(int)));
  CHECK(cudaMallocManaged(&managed, COUNT * sizeof(int)));
  CHECK(cudaMalloc(&huge, 2ul << 30));
  for (int* values : {pooled, pinned, managed, map_two_pieces(), huge + (511 << 20)}) {
    CHECK(cudaMemset(values, 1, COUNT * sizeof(int)));
    step<<<4, 64>>>(values, 7);
    add_to_checksum(values, COUNT * sizeof(int));
  }
}

void run_graph() {
  int* values = upload(std::vector<int>(COUNT));
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  step<<<4, 64, 0, stream>>>(values, 1);
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&runnable, graph));
  CHECK(cudaGraphLaunch(runnable, stream));
  step<<<4, 64, 0, stream>>>(values, 2);
  add_to_checksum(values, COUNT * sizeof(int));
}

void run_threads(int launches) {
  std::vector<int*> buffers;
  std::vector<std::thread> threads;
  for (int number = 1; number <= 4; number++) {
    int* values = buffers.emplace_back(upload(std::vector<int>(COUNT)));
    threads.emplace_back([=] {
      for (int launch = 0; launch < launches; launch++)
        step<<<4, 64, 0, cudaStreamPerThread>>>(values, number);
      CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    });
  }
  for (std::thread& thread : threads)
    thread.join();
  for (int* values : buffers)
    add_to_checksum(values, COUNT * sizeof(int));
}

// The kernel ends only once the host has gone on.
void run_waiting_kernel() {
  int* flag;
  CHECK(cudaMallocHost(&flag, sizeof(int)));
  *flag = 0;
  await_flag<<<1, 1>>>(flag);
  *flag = 1;
  add_to_checksum(flag, sizeof(int));
}

int main(int count, char** arguments) {
  auto is_mode = [&](const char* mode) { return count > 1 && strcmp(arguments[1], mode) == 0; };
  if (is_mode("fork") && fork() > 0)
    wait(nullptr);
  if (is_mode("crash")) {
    CHECK(cudaFree(nullptr));
    std::thread([] { usleep(300000), abort(); }).detach();
    run_threads(1 << 30);
  } else if (is_mode("threads") || is_mode("fork")) {
    run_threads(3);
  } else if (is_mode("many")) {
    run_threads(25000);
  } else if (is_mode("waiting")) {
    run_waiting_kernel();
  } else {
    run_products();
    run_pointers_and_variables();
    run_images();
    run_kinds_of_memory();
    run_graph();
  }
  printf("checksum %08x\n", checksum);
}
