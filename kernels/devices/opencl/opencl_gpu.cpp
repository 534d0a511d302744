// The Gpu interface over one in-order OpenCL queue, and a second one for transfers aside.
#include "kernels/devices/opencl/opencl_gpu.hpp"

#include <algorithm>
#include <array>

namespace traygrid::opencl {
namespace {

// What a Gpu lends to the things that it makes.
struct Place {
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_command_queue aside;
};

class Buffer final : public GpuBuffer {
 public:
  Buffer(const Place& place, std::size_t bytes)
      : queue_(place.queue),
        aside_(place.aside),
        memory_(create("clCreateBuffer", clCreateBuffer, place.context, CL_MEM_READ_WRITE, bytes, nullptr)) {}

  void write(std::size_t offset_bytes, std::span<const std::byte> bytes) override {
    check(clEnqueueWriteBuffer(queue_, memory(), CL_TRUE, offset_bytes, bytes.size(), bytes.data(), 0,
                               nullptr, nullptr),
          "clEnqueueWriteBuffer");
  }

  void read(std::size_t offset_bytes, std::span<std::byte> bytes) override {
    check(clEnqueueReadBuffer(queue_, memory(), CL_TRUE, offset_bytes, bytes.size(), bytes.data(), 0, nullptr,
                              nullptr),
          "clEnqueueReadBuffer");
  }

  void write_aside(std::size_t offset_bytes, std::span<const std::byte> bytes) override {
    check(clEnqueueWriteBuffer(aside_, memory(), CL_TRUE, offset_bytes, bytes.size(), bytes.data(), 0,
                               nullptr, nullptr),
          "clEnqueueWriteBuffer");
    check(clFinish(aside_), "clFinish");
  }

  cl_mem memory() const { return memory_.get(); }

 private:
  cl_command_queue queue_;
  cl_command_queue aside_;
  Handle<cl_mem, clReleaseMemObject> memory_;
};

cl_int set_argument(cl_kernel kernel, cl_uint index, const GpuBuffer* buffer) {
  cl_mem memory = static_cast<const Buffer*>(buffer)->memory();
  return clSetKernelArg(kernel, index, sizeof(cl_mem), &memory);
}

template <typename Number>
cl_int set_argument(cl_kernel kernel, cl_uint index, Number number) {
  return clSetKernelArg(kernel, index, sizeof number, &number);
}

std::chrono::nanoseconds time_of(cl_event event, cl_profiling_info moment) {
  cl_ulong nanoseconds = 0;
  check(clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, nullptr),
        "clGetEventProfilingInfo");
  return std::chrono::nanoseconds(nanoseconds);
}

class Kernel final : public GpuKernel {
 public:
  Kernel(const Place& place, cl_program program, const std::string& name, bool can_be_sliced)
      : GpuKernel(can_be_sliced),
        place_(place),
        kernel_(create("search for " + name, clCreateKernel, program, name.c_str())) {}

 private:
  int max_group_threads() const override {
    std::size_t most = 0;
    check(clGetKernelWorkGroupInfo(kernel_.get(), place_.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most,
                                   &most, nullptr),
          "clGetKernelWorkGroupInfo");
    return static_cast<int>(most);
  }

  // Without the flush, a driver might run many launches as one.
  void enqueue(const GpuSlice& slice, std::span<const GpuArgument> arguments) override {
    start(slice, arguments);
    check(clFlush(place_.queue), "clFlush");
  }

  GpuSeconds run_timed(const GpuSlice& slice, std::span<const GpuArgument> arguments) override {
    const auto run = start(slice, arguments);
    cl_event event = run.get();
    check(clWaitForEvents(1, &event), "clWaitForEvents");
    return time_of(event, CL_PROFILING_COMMAND_END) - time_of(event, CL_PROFILING_COMMAND_START);
  }

  Handle<cl_event, clReleaseEvent> start(const GpuSlice& slice, std::span<const GpuArgument> arguments) {
    const GpuGrid& grid = slice.grid;
    for (cl_uint index = 0; index < arguments.size(); ++index) {
      const auto set = [&](auto value) { return set_argument(kernel_.get(), index, value); };
      check(std::visit(set, arguments[index]), "clSetKernelArg");
    }
    const std::array<std::size_t, 2> group{static_cast<std::size_t>(grid.group_threads), 1};
    const std::array<std::size_t, 2> all{group[0] * grid.groups_x, group[1] * grid.groups_y};
    const std::array<std::size_t, 2> first{group[0] * slice.first_x, group[1] * slice.first_y};
    cl_event event = nullptr;
    check(clEnqueueNDRangeKernel(place_.queue, kernel_.get(), 2, first.data(), all.data(), group.data(), 0,
                                 nullptr, &event),
          "clEnqueueNDRangeKernel");
    return Handle<cl_event, clReleaseEvent>(event);
  }

  Place place_;
  Handle<cl_kernel, clReleaseKernel> kernel_;
};

class Program final : public GpuProgram {
 public:
  Program(const Place& place, const GpuCode& code) : place_(place), can_be_sliced_(code.can_be_sliced()) {
    const char* text = code.source.data();
    const std::size_t size = code.source.size();
    program_.reset(
        create("clCreateProgramWithSource", clCreateProgramWithSource, place.context, 1, &text, &size));
    // Some drivers would print their warnings on our standard error.
    const cl_int status =
        clBuildProgram(program_.get(), 1, &place.device, "-cl-std=CL1.2 -w", nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      throw unavailable("the OpenCL driver cannot compile a kernel: {}",
                        text_info(clGetProgramBuildInfo, program_.get(), place.device, CL_PROGRAM_BUILD_LOG));
    }
    check(status, "clBuildProgram");
  }

  std::unique_ptr<GpuKernel> kernel(const std::string& name) override {
    return std::make_unique<Kernel>(place_, program_.get(), name, can_be_sliced_);
  }

 private:
  Place place_;
  bool can_be_sliced_;
  Handle<cl_program, clReleaseProgram> program_;
};

GpuLimits limits_of(cl_device_id device) {
  // A processor's buffers come out of the machine's own memory, and gain nothing by being large.
  constexpr cl_ulong processor_memory_bytes = cl_ulong{512} << 20;
  auto memory_bytes = device_info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  if (is_processor(device)) memory_bytes = std::min(memory_bytes, processor_memory_bytes);
  return {.memory_bytes = memory_bytes,
          .buffer_bytes = device_info<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
          .group_threads = static_cast<int>(device_info<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
          .takes_host_memory = device_info<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE};
}

class OpenClGpu final : public Gpu {
 public:
  OpenClGpu(cl_device_id device, int threads)
      : Gpu(limits_of(device), threads),
        device_(device),
        context_(create("clCreateContext", clCreateContext, nullptr, 1, &device, nullptr, nullptr)),
        queue_(create("clCreateCommandQueue", clCreateCommandQueue, context_.get(), device,
                      CL_QUEUE_PROFILING_ENABLE)),
        aside_(create("clCreateCommandQueue", clCreateCommandQueue, context_.get(), device, 0)) {}

  Backend backend() const override { return Backend::opencl; }

  std::unique_ptr<GpuProgram> load(const GpuCode& code) override {
    return std::make_unique<Program>(place(), code);
  }

 private:
  std::unique_ptr<GpuBuffer> make_buffer(std::size_t bytes) override {
    return std::make_unique<Buffer>(place(), bytes);
  }

  Place place() const { return {device_, context_.get(), queue_.get(), aside_.get()}; }

  cl_device_id device_;
  Handle<cl_context, clReleaseContext> context_;
  Handle<cl_command_queue, clReleaseCommandQueue> queue_;
  Handle<cl_command_queue, clReleaseCommandQueue> aside_;
};

}  // namespace

std::unique_ptr<Gpu> open_gpu(cl_device_id device, int threads) {
  return std::make_unique<OpenClGpu>(device, threads);
}

}  // namespace traygrid::opencl
