// Holds packs to the cores that they were given. The agent does that from outside, and a sandbox's filter
// keeps packs from undoing it.
#pragma once

#include <memory>
#include <vector>

namespace traygrid::sandbox {

// A claim on some of the machine's cores, which the workers of all accounts respect. It ends with this
// object.
class CoreClaim {
 public:
  // Takes the cores that have the fewest claims, and among equals the `preferred`. It takes the `avoided`
  // only if there are no others, and fewer than `count` only if the worker itself may not use so many.
  CoreClaim(int count, const std::vector<int>& preferred, const std::vector<int>& avoided);

  const std::vector<int>& cores() const { return cores_; }
  // Whether it had to share any of them. A later claim may do better.
  bool is_crowded() const { return is_crowded_; }

 private:
  void take_from(std::vector<int> cpus, int count);

  std::vector<std::shared_ptr<void>> marks_;
  std::vector<int> cores_;
  bool is_crowded_ = false;
};

// The cores that the worker may use. The first thread of each physical core comes before any second one.
std::vector<int> usable_cpus();

// Marks a core as claimed, for all workers to see, while the result lives. Null if the mark of that rank is
// taken.
std::shared_ptr<void> mark_core(int cpu, int rank);

}  // namespace traygrid::sandbox
