// The Gpu interface over CUDA's default stream, and one more for each direction of started transfers.
#include "kernels/devices/cuda/cuda_gpu.hpp"

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/devices/cuda/ferries.hpp"
#include "kernels/devices/cuda/streams.hpp"

namespace traygrid::cuda {
namespace {

struct Lanes {
  Stream up;
  Stream down;
};

// The driver works in the calling thread's current context, so every use of a handle first enters its own.
class Context {
 public:
  explicit Context(CUdevice device) : device_(device) {
    // Sleep while waiting: spinning would take a core from other packs and from the machine's owner.
    CUDA_CALL(cuDevicePrimaryCtxSetFlags, device, CU_CTX_SCHED_BLOCKING_SYNC);
    CUDA_CALL(cuDevicePrimaryCtxRetain, &handle_, device);
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() {
    if (try_enter() == CUDA_SUCCESS) ferries_.clear();
    lanes_.reset();
    CUDA_TRY(cuDevicePrimaryCtxRelease, device_);
  }

  Ferries& ferries() const { return ferries_; }
  const Lanes& lanes() const { return lanes_ ? *lanes_ : lanes_.emplace(); }

  void enter() const { check(try_enter(), "cuCtxSetCurrent"); }
  CUresult try_enter() const { return CUDA_TRY(cuCtxSetCurrent, handle_); }

  GpuLimits limits() const {
    enter();
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    int group_threads = 0;
    int is_integrated = 0;
    CUDA_CALL(cuDeviceGetAttribute, &is_integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED, device_);
    CUDA_CALL(cuMemGetInfo, &free_bytes, &total_bytes);
    CUDA_CALL(cuDeviceGetAttribute, &group_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, device_);
    return {.memory_bytes = free_bytes,
            .buffer_bytes = free_bytes,
            .group_threads = group_threads,
            .takes_host_memory = is_integrated != 0};
  }

 private:
  CUdevice device_;
  CUcontext handle_ = nullptr;
  mutable Ferries ferries_;
  mutable std::optional<Lanes> lanes_;
};

class Buffer final : public GpuBuffer {
 public:
  Buffer(const Context& context, std::size_t bytes) : context_(context) {
    context_.enter();
    CUDA_CALL(cuMemAlloc, &address_, bytes);
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() override {
    if (context_.try_enter() != CUDA_SUCCESS) return;
    if (turns_) CUDA_TRY(cuStreamSynchronize, context_.lanes().up.get());
    if (turns_) CUDA_TRY(cuStreamSynchronize, context_.lanes().down.get());
    CUDA_TRY(cuMemFree, address_);
  }

  void write(std::size_t offset_bytes, std::span<const std::byte> bytes) override {
    context_.enter();
    before_use();
    CUDA_CALL(cuMemcpyHtoD, address_ + offset_bytes, bytes.data(), bytes.size());
    after_use();
  }

  void read(std::size_t offset_bytes, std::span<std::byte> bytes) override {
    context_.enter();
    before_use();
    CUDA_CALL(cuMemcpyDtoH, bytes.data(), address_ + offset_bytes, bytes.size());
  }

  void write_aside(std::size_t offset_bytes, std::span<const std::byte> bytes) override {
    context_.enter();
    context_.ferries().send(address_ + offset_bytes, bytes);
  }

  void start_write(std::size_t offset_bytes, std::span<const std::byte> bytes) override {
    CUstream lane = take_turn(&Lanes::up);
    CUDA_CALL(cuMemcpyHtoDAsync, address_ + offset_bytes, bytes.data(), bytes.size(), lane);
    turns_->moved.record(lane);
  }

  void start_read(std::size_t offset_bytes, std::span<std::byte> bytes) override {
    CUstream lane = take_turn(&Lanes::down);
    CUDA_CALL(cuMemcpyDtoHAsync, bytes.data(), address_ + offset_bytes, bytes.size(), lane);
    turns_->moved.record(lane);
  }

  // Around each use of the buffer in the default stream.
  void before_use() const {
    if (turns_) turns_->moved.hold_back();
  }
  void after_use() const {
    if (turns_) turns_->used.record();
  }

  const CUdeviceptr& address() const { return address_; }

 private:
  // The last use in the default stream, and the last transfer. Kept from the first started transfer on.
  struct Turns {
    Turns() { used.record(); }

    Event used{CU_EVENT_DISABLE_TIMING};
    Event moved{CU_EVENT_DISABLE_TIMING};
  };

  CUstream take_turn(Stream Lanes::*direction) {
    context_.enter();
    CUstream lane = (context_.lanes().*direction).get();
    if (!turns_) turns_ = std::make_unique<Turns>();
    turns_->used.hold_back(lane);
    turns_->moved.hold_back(lane);
    return lane;
  }

  const Context& context_;
  CUdeviceptr address_ = 0;
  std::unique_ptr<Turns> turns_;
};

const void* value_of(const GpuArgument& argument) {
  if (const auto* buffer = std::get_if<const GpuBuffer*>(&argument)) {
    return &static_cast<const Buffer*>(*buffer)->address();
  }
  return std::visit([](const auto& number) -> const void* { return &number; }, argument);
}

void for_each_buffer(std::span<const GpuArgument> arguments, void (Buffer::*action)() const) {
  for (const GpuArgument& argument : arguments) {
    if (const auto* buffer = std::get_if<const GpuBuffer*>(&argument))
      (static_cast<const Buffer*>(*buffer)->*action)();
  }
}

// The constant of portable.h by which all of a module's kernels know where their slice begins.
struct FirstGroup {
  CUdeviceptr address = 0;  // It is 0 if they cannot be sliced.
  std::array<int, 2> value{};

  // This takes effect in the order of the launches.
  void set(const GpuSlice& slice) {
    const std::array wanted{slice.first_x, slice.first_y};
    if (std::exchange(value, wanted) != wanted) CUDA_CALL(cuMemcpyHtoD, address, value.data(), sizeof value);
  }
};

class Kernel final : public GpuKernel {
 public:
  Kernel(const Context& context, CUmodule module, const std::string& name, FirstGroup& first_group)
      : GpuKernel(first_group.address != 0), context_(context), first_group_(first_group) {
    context_.enter();
    check(CUDA_TRY(cuModuleGetFunction, &function_, module, name.c_str()), ("search for " + name).c_str());
    CUDA_CALL(cuFuncGetAttribute, &max_group_threads_, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function_);
  }

 private:
  int max_group_threads() const override { return max_group_threads_; }

  void enqueue(const GpuSlice& slice, std::span<const GpuArgument> arguments) override {
    const GpuGrid& grid = slice.grid;
    std::vector<void*> values;
    for (const GpuArgument& argument : arguments) values.push_back(const_cast<void*>(value_of(argument)));
    context_.enter();
    first_group_.set(slice);
    for_each_buffer(arguments, &Buffer::before_use);
    CUDA_CALL(cuLaunchKernel, function_, grid.groups_x, grid.groups_y, 1, grid.group_threads, 1, 1,
              /*sharedMemBytes=*/0, /*hStream=*/nullptr, values.data(), /*extra=*/nullptr);
    for_each_buffer(arguments, &Buffer::after_use);
  }

  GpuSeconds run_timed(const GpuSlice& slice, std::span<const GpuArgument> arguments) override {
    context_.enter();
    const Event start(CU_EVENT_BLOCKING_SYNC);
    const Event end(CU_EVENT_BLOCKING_SYNC);
    first_group_.set(slice);
    for_each_buffer(arguments, &Buffer::before_use);
    start.record();
    enqueue(slice, arguments);
    end.record();
    return end.since(start);
  }

  const Context& context_;
  FirstGroup& first_group_;
  CUfunction function_ = nullptr;
  int max_group_threads_ = 0;
};

class Program final : public GpuProgram {
 public:
  Program(const Context& context, const GpuCode& code) : context_(context) {
    context_.enter();
    CUDA_CALL(cuModuleLoadData, &module_, code.fatbin.data());
    if (code.can_be_sliced())
      CUDA_TRY(cuModuleGetGlobal, &first_group_.address, nullptr, module_, "traygrid_first_group");
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() override {
    if (context_.try_enter() == CUDA_SUCCESS) CUDA_TRY(cuModuleUnload, module_);
  }

  std::unique_ptr<GpuKernel> kernel(const std::string& name) override {
    return std::make_unique<Kernel>(context_, module_, name, first_group_);
  }

 private:
  const Context& context_;
  CUmodule module_ = nullptr;
  FirstGroup first_group_;
};

class CudaGpu final : public Gpu {
 public:
  CudaGpu(std::unique_ptr<Context> context, int threads)
      : Gpu(context->limits(), threads), context_(std::move(context)) {}

  Backend backend() const override { return Backend::cuda; }

  std::unique_ptr<GpuProgram> load(const GpuCode& code) override {
    return std::make_unique<Program>(*context_, code);
  }

  // Ordinary memory will do, more slowly, where no more can be locked.
  std::shared_ptr<float[]> allocate_host(std::size_t count) override {
    context_->enter();
    void* memory = nullptr;
    if (CUDA_TRY(cuMemAllocHost, &memory, count * sizeof(float)) != CUDA_SUCCESS)
      return Gpu::allocate_host(count);
    return {static_cast<float*>(memory), [context = context_.get()](float* values) {
              if (context->try_enter() == CUDA_SUCCESS) CUDA_TRY(cuMemFreeHost, values);
            }};
  }

  void finish_transfers() override {
    context_->enter();
    context_->lanes().up.finish();
    context_->lanes().down.finish();
  }

 private:
  std::unique_ptr<GpuBuffer> make_buffer(std::size_t bytes) override {
    return std::make_unique<Buffer>(*context_, bytes);
  }

  std::unique_ptr<Context> context_;
};

}  // namespace

std::unique_ptr<Gpu> open_gpu(CUdevice device, int threads) {
  return std::make_unique<CudaGpu>(std::make_unique<Context>(device), threads);
}

}  // namespace traygrid::cuda
