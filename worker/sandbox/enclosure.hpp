// A runner and all that it starts, as the agent sees them from outside, with or without a sandbox.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace traygrid::sandbox {

class Enclosure {
 public:
  // The runner must not have started anything yet.
  explicit Enclosure(int runner);
  // Kills what the runner has left behind, and waits until it is gone.
  ~Enclosure();

  std::vector<int> processes() const;
  // Keeps them out of the owner's way. Call it now and then.
  void lower() const;
  // Moves all their threads to these cores, of a CoreClaim that has some. What they start later inherits
  // that.
  void hold_to(const std::vector<int>& cores) const;
  // Has the system refuse them more memory than this, where it can. 0 for no cap.
  void cap_memory(std::uint64_t bytes);
  // Whether it has refused some since the cap was last set.
  bool has_met_cap() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Whether a signal has stopped the process, and the way to undo that.
bool is_stopped(int process);
void resume(int process);

// Their memory, swapped out or not, less what is only a copy of a file. The first is quick, but may count a
// page once for each process that shares it.
std::uint64_t memory_at_most(const std::vector<int>& processes);
std::uint64_t memory_used(const std::vector<int>& processes);

}  // namespace traygrid::sandbox
