// The four compute paths, and what a machine can say about each.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace traygrid {

enum class Backend { cuda, opencl, openmp, serial };

inline constexpr std::array all_backends{Backend::cuda, Backend::opencl, Backend::openmp, Backend::serial};

std::string_view to_string(Backend backend);
Backend parse_backend(std::string_view name);

// One device as one back end sees it. A card that both CUDA and OpenCL see is two paths with one `identity`.
struct ComputePath {
  Backend backend = Backend::serial;
  int ordinal = 0;     // Which of the back end's devices; OpenCL's are numbered across all platforms.
  std::string device;  // Its product name.
  bool gpu = false;
  std::string identity;  // For a GPU: the same text under every back end, and different for every card.
  std::uint64_t memory_bytes = 0;
  double gflops = 0;    // Measured with a short test kernel; good for ranking a machine's paths.
  std::string problem;  // Why the path is unusable; empty if it works.
  std::string maker;    // Of a GPU: "nvidia", "amd", "intel" or "other".

  bool usable() const { return problem.empty(); }
};

}  // namespace traygrid
