// Preloaded under Oclgrind 21.10, to steer its check for uninitialised memory around two faults of its own.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

// It goes astray once a buffer has been freed.
cl_int clReleaseMemObject(cl_mem buffer) { return buffer == NULL; }

// Writing a part of a buffer makes it forget the parts written before. So the whole is written again.
cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                            const void* bytes, cl_uint waits, const cl_event* events, cl_event* done) {
  __typeof__(&clEnqueueWriteBuffer) write = dlsym(RTLD_NEXT, "clEnqueueWriteBuffer");
  if (offset == 0) return write(queue, buffer, blocks, offset, size, bytes, waits, events, done);
  size_t whole_size = 0;
  clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof whole_size, &whole_size, NULL);
  char* whole = malloc(whole_size);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, whole_size, whole, waits, events, NULL);
  memcpy(whole + offset, bytes, size);
  const cl_int status = write(queue, buffer, CL_TRUE, 0, whole_size, whole, 0, NULL, done);
  free(whole);
  return status;
}
