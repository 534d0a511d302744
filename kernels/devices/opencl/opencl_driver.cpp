// The entry to the OpenCL module: which devices there are, on all platforms together. NVIDIA's platform
// itself obeys CUDA_VISIBLE_DEVICES.
#include <vector>

#include "kernels/devices/gpu/driver.hpp"
#include "kernels/devices/opencl/opencl_gpu.hpp"

namespace traygrid {
namespace {

using opencl::device_info;

// The loader answers with an error if there are none.
std::vector<cl_platform_id> all_platforms() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  opencl::check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  return platforms;
}

// A platform that fails, as one does whose card was removed, must not hide the others.
std::vector<cl_device_id> all_devices() {
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : all_platforms()) {
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> found(count);
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, found.data(), nullptr) != CL_SUCCESS) continue;
    devices.insert(devices.end(), found.begin(), found.end());
  }
  return devices;
}

// Every NVIDIA driver that can run the CUDA back end gives the UUID, so the two back ends agree.
std::string identity_of(cl_device_id device, int ordinal) {
  const std::string extensions = opencl::text_info(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
  if (extensions.find("cl_khr_device_uuid") != std::string::npos) {
    const auto uuid = device_info<GpuUuid>(device, CL_DEVICE_UUID_KHR);
    if (uuid != GpuUuid{}) return gpu_identity(uuid);
  }
  if (extensions.find("cl_khr_pci_bus_info") != std::string::npos) {
    const auto pci = device_info<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR);
    return fmt::format("PCI-{:04x}:{:02x}:{:02x}.{}", pci.pci_domain, pci.pci_bus, pci.pci_device,
                       pci.pci_function);
  }
  return fmt::format("OpenCL-{}", ordinal);
}

class OpenClDriver final : public GpuDriver {
 public:
  int count_devices() override {
    const auto count = static_cast<int>(all_devices().size());
    if (count == 0) throw unavailable("OpenCL finds no device: install the OpenCL driver of the GPU's maker");
    return count;
  }

  ComputePath describe(int ordinal) override {
    cl_device_id device = all_devices().at(ordinal);
    const bool gpu = !opencl::is_processor(device);
    return {.backend = Backend::opencl,
            .ordinal = ordinal,
            .device = opencl::text_info(clGetDeviceInfo, device, CL_DEVICE_NAME),
            .gpu = gpu,
            .identity = gpu ? identity_of(device, ordinal) : "",
            .memory_bytes = device_info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)};
  }

  std::unique_ptr<Gpu> open(int ordinal, int threads) override {
    return opencl::open_gpu(all_devices().at(ordinal), threads);
  }
};

}  // namespace

GpuDriver* traygrid_gpu_driver_3() {
  static OpenClDriver driver;
  return &driver;
}

}  // namespace traygrid
