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

struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

struct Sample {
  unsigned pid;
  unsigned long long microseconds;
  unsigned percent;
  std::array<unsigned, 3> further_percents;
};

constexpr unsigned most_processes = 512;

template <typename... Arguments>
bool call(const char* name, Arguments... arguments) {
  void* function = find_in_nvml(name);
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

std::vector<Process> processes_on(Device device) {
  std::vector<Process> processes(most_processes);
  unsigned count = most_processes;
  processes.resize(call("nvmlDeviceGetComputeRunningProcesses_v2", device, &count, processes.data()) ? count
                                                                                                     : 0);
  return processes;
}

// Gives the largest share of the card that one of them has lately had.
std::optional<int> percent_of_others(Device device, const std::vector<int>& own) {
  const auto since = std::chrono::system_clock::now() - std::chrono::seconds(5);
  const unsigned long long microseconds = since.time_since_epoch() / std::chrono::microseconds(1);
  std::vector<Sample> samples(most_processes);
  unsigned count = most_processes;
  if (!call("nvmlDeviceGetProcessUtilization", device, samples.data(), &count, microseconds))
    return std::nullopt;
  int most = 0;
  for (const Sample& sample : std::span(samples).first(count)) {
    if (std::ranges::count(own, static_cast<int>(sample.pid)) == 0)
      most = std::max(most, static_cast<int>(sample.percent));
  }
  return most;
}

// Under Windows' display model, the driver knows only the sum of all memory that is used, the desktop's
// included.
std::uint64_t bytes_beyond_desktop(Device device) {
  constexpr unsigned long long desktop_bytes = 1 << 30;
  Memory memory{};
  call("nvmlDeviceGetMemoryInfo", device, &memory);
  return memory.used - std::min(memory.used, desktop_bytes);
}

CardUse use_of(Device device) {
  std::array<char, 96> uuid{};
  call("nvmlDeviceGetUUID", device, uuid.data(), static_cast<unsigned>(uuid.size()));
  CardUse use{.identity = uuid.data()};
  const std::vector<int> own = own_processes();
  bool has_packs = false;
  bool lacks_sizes = false;
  for (const Process& process : processes_on(device)) {
    if (std::ranges::count(own, static_cast<int>(process.pid)) > 0) {
      has_packs = true;
    } else if (process.bytes == ~0ULL) {
      lacks_sizes = true;
    } else {
      use.others_bytes += process.bytes;
    }
  }
  if (has_packs) {
    use.percent = percent_of_others(device, own);
    return use;
  }
  if (Utilisation rates{}; call("nvmlDeviceGetUtilizationRates", device, &rates))
    use.percent = rates.gpu_percent;
  if (lacks_sizes) use.others_bytes = bytes_beyond_desktop(device);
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
