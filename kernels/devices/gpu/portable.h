// The words in which a GPU kernel is written once for CUDA and OpenCL. The build puts this file ahead of
// every kernel. Beyond these words, a kernel keeps to C99 and to the .x, .y, .z and .w of float2 and float4.
//
// Threads form groups, which share local memory and meet at barriers. Groups form a two-dimensional grid.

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
#define GROUP_X ((int)blockIdx.x)
#define GROUP_Y ((int)blockIdx.y)
#define BARRIER() __syncthreads()

#define saturate(x) __saturatef(x)  // The nearest value from 0 to 1.
typedef long long int64;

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
#define GROUP_X ((int)get_group_id(0))
#define GROUP_Y ((int)get_group_id(1))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)

#define saturate(x) clamp(x, 0.0f, 1.0f)
#define make_float2(x, y) ((float2)(x, y))
#define make_float4(x, y, z, w) ((float4)(x, y, z, w))
typedef long int64;

#endif

// Ahead of a loop over an array that must stay in registers.
#define UNROLL _Pragma("unroll")
