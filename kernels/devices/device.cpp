#include "kernels/devices/device.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "kernels/devices/cpu/cpu.hpp"
#include "kernels/devices/gpu/module.hpp"
#include "kernels/devices/probe.hpp"

namespace traygrid {
namespace {

constexpr bool built_with_cuda = TRAYGRID_HAS_CUDA;

class Cpu final : public Device {
 public:
  Cpu(Backend backend, int threads) : backend_(backend), threads_(backend == Backend::serial ? 1 : threads) {}
  Backend backend() const override { return backend_; }
  int threads() const override { return threads_; }

 private:
  Backend backend_;
  int threads_;
};

bool is_cpu(Backend backend) { return backend == Backend::openmp || backend == Backend::serial; }

GpuDriver& driver_of(Backend backend) {
  if (backend == Backend::cuda && !built_with_cuda) {
    throw unavailable(
        "this Traygrid was built without the CUDA Toolkit: install it and build again, or use OpenCL");
  }
  return load_gpu_module(gpu_module_file(backend));
}

int count_devices(Backend backend) { return is_cpu(backend) ? 1 : driver_of(backend).count_devices(); }

ComputePath examine(Backend backend, int ordinal, int threads) {
  ComputePath path{.backend = backend, .ordinal = ordinal};
  try {
    if (is_cpu(backend)) {
      path.device = cpu::name();
    } else {
      path = driver_of(backend).describe(ordinal);
    }
    path.gflops = probe(*open_device(backend, ordinal, threads));
  } catch (const Error& error) {
    path.problem = error.what();
  }
  return path;
}

}  // namespace

std::unique_ptr<Device> open_device(Backend backend, int ordinal, int threads) {
  const int count = count_devices(backend);
  if (ordinal < 0 || ordinal >= count) {
    throw unavailable("there is no {} device {}: they are numbered from 0 to {}", to_string(backend), ordinal,
                      count - 1);
  }
  threads = std::max(threads, 1);
  if (is_cpu(backend)) return std::make_unique<Cpu>(backend, threads);
  return driver_of(backend).open(ordinal, threads);
}

std::vector<ComputePath> survey(Backend backend, int threads) {
  try {
    std::vector<ComputePath> paths(count_devices(backend));
    for (int ordinal = 0; ordinal < std::ssize(paths); ++ordinal)
      paths[ordinal] = examine(backend, ordinal, threads);
    return paths;
  } catch (const Error& error) {
    return {{.backend = backend, .problem = error.what()}};
  }
}

std::string vector_instructions() { return cpu::instructions(); }

}  // namespace traygrid
