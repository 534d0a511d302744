#include "kernels/devices/device.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "kernels/devices/cpu/cpu.hpp"
#include "kernels/devices/probe.hpp"

namespace traygrid {
namespace {

class Cpu final : public Device {
 public:
  Cpu(Backend backend, int threads) : backend_(backend), threads_(threads) {}
  Backend backend() const override { return backend_; }
  int threads() const override { return threads_; }

 private:
  Backend backend_;
  int threads_;
};

}  // namespace

std::unique_ptr<Device> open_device(Backend backend, int /*ordinal*/, int threads) {
  threads = backend == Backend::serial ? 1 : std::max(threads, 1);
  if (backend == Backend::serial || backend == Backend::openmp)
    return std::make_unique<Cpu>(backend, threads);
  throw unavailable("this build has no {} back end", to_string(backend));
}

std::vector<ComputePath> survey(Backend backend, int threads) {
  ComputePath path{.backend = backend};
  try {
    path.gflops = probe(*open_device(backend, 0, threads));
    path.device = cpu::name();
  } catch (const Error& error) {
    path.problem = error.what();
  }
  return {path};
}

std::string vector_instructions() { return cpu::instructions(); }

}  // namespace traygrid
