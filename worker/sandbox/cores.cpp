#include "worker/sandbox/cores.hpp"

#include <algorithm>

namespace traygrid::sandbox {
namespace {

constexpr int most_claims_on_core = 16;

}  // namespace

CoreClaim::CoreClaim(int count, const std::vector<int>& preferred, const std::vector<int>& avoided) {
  std::vector<int> cpus = usable_cpus();
  std::ranges::stable_partition(cpus, [&](int cpu) { return std::ranges::count(preferred, cpu) > 0; });
  const auto rest =
      std::ranges::stable_partition(cpus, [&](int cpu) { return std::ranges::count(avoided, cpu) == 0; });
  take_from({cpus.begin(), rest.begin()}, count);
  take_from({rest.begin(), rest.end()}, count);
  std::ranges::sort(cores_);
}

void CoreClaim::take_from(std::vector<int> cpus, int count) {
  for (int rank = 0; std::ssize(cores_) < count && !cpus.empty(); ++rank) {
    is_crowded_ |= rank > 0;
    for (auto cpu = cpus.begin(); cpu != cpus.end() && std::ssize(cores_) < count;) {
      if (auto mark = mark_core(*cpu, rank); mark || rank == most_claims_on_core) {
        marks_.push_back(std::move(mark));
        cores_.push_back(*cpu);
        cpu = cpus.erase(cpu);
      } else {
        ++cpu;
      }
    }
  }
}

}  // namespace traygrid::sandbox
