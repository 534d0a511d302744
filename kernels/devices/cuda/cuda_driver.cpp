// The entry to the CUDA module: which cards there are. NVIDIA's driver itself obeys CUDA_VISIBLE_DEVICES.
#include <bit>

#include "common/base/error.hpp"
#include "kernels/devices/cuda/cuda_gpu.hpp"
#include "kernels/devices/gpu/driver.hpp"

namespace traygrid {
namespace {

CUdevice device_at(int ordinal) {
  cuda::start();
  CUdevice device = 0;
  CUDA_CALL(cuDeviceGet, &device, ordinal);
  return device;
}

class CudaDriver final : public GpuDriver {
 public:
  int count_devices() override {
    cuda::start();
    int count = 0;
    CUDA_CALL(cuDeviceGetCount, &count);
    if (count == 0) throw unavailable("NVIDIA's driver finds no card");
    return count;
  }

  ComputePath describe(int ordinal) override {
    const CUdevice device = device_at(ordinal);
    std::array<char, 256> name{};
    CUuuid uuid{};
    std::size_t memory_bytes = 0;
    CUDA_CALL(cuDeviceGetName, name.data(), static_cast<int>(name.size()), device);
    CUDA_CALL(cuDeviceGetUuid_v2, &uuid, device);
    CUDA_CALL(cuDeviceTotalMem, &memory_bytes, device);
    return {.backend = Backend::cuda,
            .ordinal = ordinal,
            .device = name.data(),
            .gpu = true,
            .identity = gpu_identity(std::bit_cast<GpuUuid>(uuid)),
            .memory_bytes = memory_bytes,
            .maker = "nvidia"};
  }

  std::unique_ptr<Gpu> open(int ordinal, int threads) override {
    return cuda::open_gpu(device_at(ordinal), threads);
  }
};

}  // namespace

GpuDriver* traygrid_gpu_driver_4() {
  static CudaDriver driver;
  return &driver;
}

}  // namespace traygrid
