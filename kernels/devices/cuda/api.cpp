#include "kernels/devices/cuda/api.hpp"

#include <cstdlib>

#include "common/base/error.hpp"

namespace traygrid::cuda {
namespace {

constexpr int major_version(int version) { return version / 1000; }

void load_library() {
  try {
    library();
  } catch (const Error& error) {
    throw unavailable("NVIDIA's driver is not installed ({})", error.what());
  }
}

void check_version() {
  int version = 0;
  CUDA_CALL(cuDriverGetVersion, &version);
  if (major_version(version) < major_version(CUDA_VERSION)) {
    throw unavailable("NVIDIA's driver offers CUDA {}, but this build needs CUDA {}: update the driver",
                      major_version(version), major_version(CUDA_VERSION));
  }
}

}  // namespace

const SharedLibrary& library() {
  static const SharedLibrary driver(library_name());
  return driver;
}

void start() {
  load_library();
  const CUresult result = CUDA_TRY(cuInit, 0);
  if (result == CUDA_ERROR_NO_DEVICE) {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (visible != nullptr) throw unavailable("CUDA_VISIBLE_DEVICES='{}' leaves no NVIDIA card", visible);
    throw unavailable("NVIDIA's driver finds no card");
  }
  check(result, "cuInit");
  check_version();
}

void check(CUresult result, const char* function) {
  if (result == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  CUDA_TRY(cuGetErrorString, result, &reason);
  throw unavailable("CUDA's {} failed: {} (error {})", function,
                    reason != nullptr ? reason : "no reason given", static_cast<int>(result));
}

}  // namespace traygrid::cuda
