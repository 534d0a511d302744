// What the programs that time kernels have in common.
#pragma once

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>

#include "common/base/error.hpp"
#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid::bench {

inline double best_of_three(const std::function<double()>& measure) {
  return std::min({measure(), measure(), measure()});
}

inline double wall_seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Processor time for `serial`, since other work may share its core, and otherwise wall time.
inline double seconds_on(const Device& device, const std::function<void()>& work) {
  if (device.backend() != Backend::serial) return wall_seconds(work);
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

inline nlohmann::json time_on(Device& device, const std::function<void()>& work) {
  nlohmann::json result;
  result[device.backend() == Backend::serial ? "processor_seconds" : "wall_seconds"] =
      best_of_three([&] { return seconds_on(device, work); });
  if (Gpu* gpu = device.gpu())
    result["kernel_seconds"] = best_of_three([&] { return gpu->time_kernels(work).count(); });
  return result;
}

using Measure = std::function<nlohmann::json(Device&, const std::vector<std::string>&)>;

inline nlohmann::json on_fastest_device(Backend backend, int threads, const std::vector<std::string>& words,
                                        const Measure& measure) {
  const ComputePath path = std::ranges::max(survey(backend, threads), {}, &ComputePath::gflops);
  if (!path.usable()) return {{"problem", path.problem}};
  if (backend == Backend::opencl && !path.gpu) return {{"problem", "OpenCL finds no GPU"}};
  nlohmann::json result = measure(*open_device(backend, path.ordinal, threads), words);
  result["peak_gflops"] = path.gflops;
  result["device"] = path.gpu ? path.device : fmt::format("{}, {}", path.device, vector_instructions());
  return result;
}

// The arguments are a back end, its threads, and so many `words` for `measure`. Prints one JSON object.
inline int run(const std::vector<std::string>& arguments, std::size_t words, const char* usage,
               const Measure& measure) {
  try {
    if (arguments.size() != 2 + words) throw bad_input("usage: {}", usage);
    const nlohmann::json result = on_fastest_device(parse_backend(arguments[0]), std::stoi(arguments[1]),
                                                    {arguments.begin() + 2, arguments.end()}, measure);
    fmt::print("{}\n", result.dump());
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace traygrid::bench
