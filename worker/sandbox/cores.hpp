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
  ~CoreClaim();

  const std::vector<int>& cores() const { return cores_; }
  // Whether it had to share any of them. A later claim may do better.
  bool is_crowded() const { return is_crowded_; }

 private:
  void take_from(std::vector<int> cpus, int count);

  struct Marks;
  std::unique_ptr<Marks> marks_;
  std::vector<int> cores_;
  bool is_crowded_ = false;
};

// For all threads of the runner and of what it has started. What they start later inherits it.
void hold_to_cores(int runner, const std::vector<int>& cores);

}  // namespace traygrid::sandbox
