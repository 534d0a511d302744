// The words in which a GPU kernel is written once for CUDA and OpenCL. The build puts this file ahead of
// every kernel. Beyond these words, a kernel keeps to C99 and to the .x, .y, .z and .w of float2 and float4.
//
// Threads form groups, which share local memory and meet at barriers. Groups form a two-dimensional grid.
// They run in any order, and cannot wait for each other.

#ifdef __CUDACC__

#define KERNEL extern "C" __global__ void
// For a kernel that always runs with `threads` in a group, and should leave registers for `groups` at once.
#define SIZED_KERNEL(threads, groups) extern "C" __global__ __launch_bounds__(threads, groups) void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL             // Marks a pointer into a buffer.
#define LOCAL              // Marks a pointer into local memory.
#define SHARED __shared__  // Declares local memory, at the top of a kernel.
#define RESTRICT __restrict__

#define THREAD ((int)threadIdx.x)
#define GROUP_THREADS ((int)blockDim.x)
// A long launch is run in slices of its grid, each of which begins at this group.
__constant__ int traygrid_first_group[2];
#define GROUP_X ((int)blockIdx.x + traygrid_first_group[0])
#define GROUP_Y ((int)blockIdx.y + traygrid_first_group[1])
#define BARRIER() __syncthreads()
#define GLOBAL_BARRIER() __syncthreads()  // Also shows the group what its threads wrote to buffers.

#define saturate(x) __saturatef(x)  // The nearest value from 0 to 1.
typedef long long int64;

// With these, other threads may add to the same sum at the same time. The first is for an int or an unsigned,
// in a buffer or in local memory, and gives the sum as it was before. The third leaves .w as it is.
#define atomic_add atomicAdd
[[maybe_unused]] FUNCTION void add_float_atomically(float* sum, float value) { atomicAdd(sum, value); }
[[maybe_unused]] FUNCTION void add_xyz_atomically(float4* sum, float x, float y, float z) {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201
  atomicAdd(sum, make_float4(x, y, z, 0.0f));
#else
  atomicAdd(&sum->x, x);
  atomicAdd(&sum->y, y);
  atomicAdd(&sum->z, z);
#endif
}

#else

#define KERNEL __kernel void
#define SIZED_KERNEL(threads, groups) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define RESTRICT restrict

#define THREAD ((int)get_local_id(0))
#define GROUP_THREADS ((int)get_local_size(0))
#define GROUP_X ((int)(get_group_id(0) + get_global_offset(0) / get_local_size(0)))
#define GROUP_Y ((int)get_global_id(1))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define GLOBAL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define saturate(x) clamp(x, 0.0f, 1.0f)
#define make_float2(x, y) ((float2)(x, y))
#define make_float4(x, y, z, w) ((float4)(x, y, z, w))
typedef long int64;

// A guess that is out of date only costs another turn below. A race detector cannot know that, and is given
// 0.
#ifndef GUESS_AT
#define GUESS_AT(bits) *(bits)
#endif

// OpenCL 1.2 has no atomic sum of floats.
FUNCTION void add_float_atomically(GLOBAL float* sum, float value) {
  volatile GLOBAL int* bits = (volatile GLOBAL int*)sum;
  int seen = GUESS_AT(bits);
  int expected;
  do {
    expected = seen;
    seen = atomic_cmpxchg(bits, expected, as_int(as_float(expected) + value));
  } while (seen != expected);
}

FUNCTION void add_xyz_atomically(GLOBAL float4* sum, float x, float y, float z) {
  add_float_atomically((GLOBAL float*)sum, x);
  add_float_atomically((GLOBAL float*)sum + 1, y);
  add_float_atomically((GLOBAL float*)sum + 2, z);
}

#endif

// Ahead of a loop over an array that must stay in registers.
#define UNROLL _Pragma("unroll")

#define TRAYGRID_KERNELS_BEGIN
