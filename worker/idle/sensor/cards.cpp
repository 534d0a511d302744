// NVML comes with NVIDIA's driver, so it is loaded at run time. Its functions return 0 for success.

#include <algorithm>
#include <array>
#include <span>

#include "worker/idle/sensor/sensor.hpp"

namespace traygrid::idle {
namespace {

using Device = void*;

struct Process {
  unsigned pid;
  unsigned long long bytes;  // All ones if unknown.
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct Utilisation {
  unsigned gpu_percent;
  unsigned memory_percent;
};

template <typename... Arguments>
bool call(const char* name, Arguments... arguments) {
  void* function = find_in_nvml(name);
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

CardUse use_of(Device device) {
  std::array<char, 96> uuid{};
  call("nvmlDeviceGetUUID", device, uuid.data(), static_cast<unsigned>(uuid.size()));
  CardUse use{.identity = uuid.data()};
  if (Utilisation rates{}; call("nvmlDeviceGetUtilizationRates", device, &rates))
    use.percent = rates.gpu_percent;

  std::array<Process, 256> processes{};
  auto count = static_cast<unsigned>(processes.size());
  if (!call("nvmlDeviceGetComputeRunningProcesses_v2", device, &count, processes.data())) count = 0;
  const std::vector<int> own = own_processes();
  for (const Process& process : std::span(processes).first(count)) {
    if (std::ranges::count(own, static_cast<int>(process.pid)) > 0) {
      use.percent.reset();
    } else if (process.bytes != ~0ULL) {
      use.others_bytes += process.bytes;
    }
  }
  return use;
}

}  // namespace

std::vector<CardUse> read_cards() {
  std::vector<CardUse> cards;
  unsigned count = 0;
  if (!call("nvmlInit_v2") || !call("nvmlDeviceGetCount_v2", &count)) return cards;
  for (unsigned i = 0; i < count; ++i) {
    if (Device device = nullptr; call("nvmlDeviceGetHandleByIndex_v2", i, &device))
      cards.push_back(use_of(device));
  }
  return cards;
}

}  // namespace traygrid::idle
