// What Slurm gives one pilot, read from Slurm's own words.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace traygrid::cli::pilot {

// What is left out is unknown, or has no limit.
struct Allocation {
  std::optional<int> cpus;
  int gpus = 0;
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::chrono::milliseconds> wall_time;
};

// [DAYS-][HOURS:]MINUTES:SECONDS. Nothing for a word such as UNLIMITED.
std::optional<std::chrono::milliseconds> parse_slurm_time(std::string_view text);

// From what `sbatch --test-only --verbose` prints, so that Slurm reads its own options, with their short
// forms and variables. Throws bad_input for an option that would make anything but one job on one node.
Allocation foreseen_allocation(const std::string& report);

// From the variables that Slurm sets in a job. They do not give the wall time.
Allocation own_allocation();

}  // namespace traygrid::cli::pilot
