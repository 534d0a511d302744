// Preloaded, it stands in for OpenCL drivers that cannot be had. STAND_IN says for which:
//
//   crowd    the platforms of a Windows laptop, whose devices can be listed and no more
//   slow     PoCL, as an integrated GPU that is slower than one core
//   failing  PoCL, as a fast integrated GPU that runs the survey's kernel and no other
//   sound    the same, which runs them all, and notes the size of each buffer in the file BUFFERS
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&function))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #function))

struct Device {
  int platform;
  const char* name;
  cl_device_type type;
  cl_uint vendor;
};

static const char* platforms[] = {"OpenCLOn12", "NVIDIA CUDA", "Intel(R) FPGA Emulation"};
static struct Device devices[] = {{0, "GeForce again", CL_DEVICE_TYPE_GPU, 0x10de},
                                  {0, "Radeon without a driver of its own", CL_DEVICE_TYPE_GPU, 0x1002},
                                  {0, "Microsoft Basic Render Driver", CL_DEVICE_TYPE_GPU, 0x1414},
                                  {1, "GeForce", CL_DEVICE_TYPE_GPU, 0x10de},
                                  {1, "second GeForce", CL_DEVICE_TYPE_GPU, 0x10de},
                                  {2, "FPGA", CL_DEVICE_TYPE_ACCELERATOR, 0x1172}};

static int is(const char* kind) { return strcmp(getenv("STAND_IN"), kind) == 0; }

static cl_int answer(const void* bytes, size_t size, void* value, size_t* size_out) {
  if (value != NULL) memcpy(value, bytes, size);
  if (size_out != NULL) *size_out = size;
  return CL_SUCCESS;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* found, cl_uint* count) {
  if (!is("crowd")) return REAL(clGetPlatformIDs)(room, found, count);
  for (cl_uint i = 0; i < room; ++i) found[i] = (cl_platform_id)&platforms[i];
  if (count != NULL) *count = sizeof platforms / sizeof *platforms;
  return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t room, void* value, size_t* size) {
  if (!is("crowd")) return REAL(clGetPlatformInfo)(platform, what, room, value, size);
  const char* name = *(const char**)platform;
  return answer(name, strlen(name) + 1, value, size);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type types, cl_uint room, cl_device_id* found, cl_uint* count) {
  if (!is("crowd")) return REAL(clGetDeviceIDs)(platform, types, room, found, count);
  cl_uint listed = 0;
  for (size_t i = 0; i < sizeof devices / sizeof *devices; ++i) {
    if (&platforms[devices[i].platform] != (const char**)platform || (devices[i].type & types) == 0) continue;
    if (listed < room) found[listed] = (cl_device_id)&devices[i];
    ++listed;
  }
  if (count != NULL) *count = listed;
  return listed > 0 ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info what, size_t room, void* value, size_t* size) {
  static const struct Device integrated = {0, "Integrated", CL_DEVICE_TYPE_GPU, 0x8086};
  static const cl_ulong bytes = 8UL << 30;
  const struct Device* device = is("crowd") ? (const struct Device*)id : &integrated;
  if (what == CL_DEVICE_NAME) return answer(device->name, strlen(device->name) + 1, value, size);
  if (what == CL_DEVICE_TYPE) return answer(&device->type, sizeof device->type, value, size);
  if (what == CL_DEVICE_VENDOR_ID) return answer(&device->vendor, sizeof device->vendor, value, size);
  if (what == CL_DEVICE_GLOBAL_MEM_SIZE) return answer(&bytes, sizeof bytes, value, size);
  if (what == CL_DEVICE_EXTENSIONS) return answer("", 1, value, size);
  return is("crowd") ? CL_INVALID_VALUE : REAL(clGetDeviceInfo)(id, what, room, value, size);
}

// Only differences count, which survive an overflow.
cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info what, size_t room, void* value, size_t* size) {
  const cl_int status = REAL(clGetEventProfilingInfo)(event, what, room, value, size);
  cl_ulong* nanoseconds = value;
  *nanoseconds = is("slow") ? *nanoseconds * 20 : *nanoseconds / 50;
  return status;
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  if (!is("failing") || strcmp(name, "multiply_add") == 0) return REAL(clCreateKernel)(program, name, status);
  *status = CL_OUT_OF_RESOURCES;
  return NULL;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* status) {
  FILE* notes = is("sound") ? fopen(getenv("BUFFERS"), "a") : NULL;
  if (notes != NULL) {
    fprintf(notes, "%zu\n", bytes);
    fclose(notes);
  }
  return REAL(clCreateBuffer)(context, flags, bytes, host, status);
}
