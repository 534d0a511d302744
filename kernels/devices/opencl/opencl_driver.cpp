// The entry to the OpenCL module: which devices there are, on all platforms together. NVIDIA's platform
// itself obeys CUDA_VISIBLE_DEVICES.
#include <algorithm>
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

struct Listing {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_uint vendor = 0;
  bool is_layered = false;  // The platform runs on top of other drivers, and so shows their cards again.
};

// A platform that fails, as one does whose card was removed, must not hide the others. Accelerators that are
// neither processors nor GPUs, such as emulators of FPGAs, are left out.
std::vector<Listing> listings_of(cl_platform_id platform) try {
  constexpr cl_device_type kinds = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU;
  constexpr std::array layers{"OpenCLOn12", "rusticl", "Clover", "clvk"};
  const std::string name = opencl::text_info(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  cl_uint count = 0;
  opencl::check(clGetDeviceIDs(platform, kinds, 0, nullptr, &count), "clGetDeviceIDs");
  std::vector<cl_device_id> devices(count);
  opencl::check(clGetDeviceIDs(platform, kinds, count, devices.data(), nullptr), "clGetDeviceIDs");
  std::vector<Listing> listings;
  std::ranges::transform(devices, std::back_inserter(listings), [&](cl_device_id device) {
    return Listing{platform, device, device_info<cl_uint>(device, CL_DEVICE_VENDOR_ID),
                   std::ranges::count(layers, name) > 0};
  });
  return listings;
} catch (const Error&) {
  return {};
}

// Each card comes once. A layered platform counts only for a maker whose cards no other platform shows.
std::vector<cl_device_id> all_devices() {
  constexpr cl_uint microsoft = 0x1414;  // Its device draws in software.
  std::vector<Listing> all;
  for (cl_platform_id platform : all_platforms())
    std::ranges::copy(listings_of(platform), std::back_inserter(all));
  std::ranges::stable_sort(all, {}, &Listing::is_layered);
  std::vector<cl_device_id> devices;
  for (const Listing& listing : all) {
    const auto first_of_maker = std::ranges::find_if(all, [&](const Listing& other) {
      return other.vendor == listing.vendor &&
             opencl::is_processor(other.device) == opencl::is_processor(listing.device);
    });
    const bool is_repeat = std::ranges::count(devices, listing.device) > 0 ||
                           (listing.is_layered && first_of_maker->platform != listing.platform);
    if (!is_repeat && listing.vendor != microsoft) devices.push_back(listing.device);
  }
  return devices;
}

std::string maker_of(cl_device_id device) {
  switch (device_info<cl_uint>(device, CL_DEVICE_VENDOR_ID)) {
    case 0x10de: return "nvidia";
    case 0x1002: return "amd";
    case 0x8086: return "intel";
    default: return "other";
  }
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
            .memory_bytes = device_info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
            .maker = gpu ? maker_of(device) : ""};
  }

  std::unique_ptr<Gpu> open(int ordinal, int threads) override {
    return opencl::open_gpu(all_devices().at(ordinal), threads);
  }
};

}  // namespace

GpuDriver* traygrid_gpu_driver_4() {
  static OpenClDriver driver;
  return &driver;
}

}  // namespace traygrid
