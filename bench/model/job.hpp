// An iterative job whose costs have been measured. Its rounds are made by the kit, as a real job's are: each
// iteration deals the images out, adds the packs' sums, and ends in a final stage. Or else it only cuts them
// into packs. Frames, rows and events count as images here.
#pragma once

#include "bench/model/machine.hpp"
#include "kernels/kit/cut.hpp"
#include "kernels/kit/deal.hpp"

namespace traygrid::model {

struct Iteration {
  double plan_seconds = 0;  // The plan step before it takes so long.
  double core_seconds = 0;
  double seconds_each = 0;
  double shared_bytes = 0;
  double sum_bytes = 0;
  double final_seconds = 0;
  double final_bytes = 0;
};

struct Costs {
  std::int64_t images = 0;
  double image_bytes = 0;
  double blob_bytes = 0;
  std::vector<Iteration> iterations;
  double last_plan_seconds = 0;
  // If so many fit into a pack, they are cut, and each gives its part of the final bytes.
  std::int64_t most_cut_images = 0;
  std::int64_t cut_grain = 1;
};

class Job {
 public:
  explicit Job(Costs costs) : costs_(std::move(costs)) {}

  double plan_seconds() const;
  // Gives no packs when the job is done.
  std::vector<scheduler::PlannedPack> plan(const PlanInput& input);
  std::uint64_t expected_bytes() const {
    return static_cast<std::uint64_t>(costs_.most_cut_images > 0 ? costs_.iterations[0].final_bytes : 0);
  }
  const Task& task(std::int64_t index) const { return tasks_.at(index - 1); }

 private:
  void deal_images(const tg::Pool& pool);
  void cut_images(const tg::Pool& pool);
  void take_images(tg::Span span, Task& task) const;
  void merge_sums(const tg::Pool& pool);
  void add(const std::optional<Dealing>& dealing, Task task);

  Costs costs_;
  std::size_t iteration_ = 0;
  int round_ = 0;
  std::size_t sums_ = 0;        // So many are yet to be added.
  std::int64_t last_name_ = 0;  // The blobs that steps make count down from here, and the images' count up.
  std::vector<Task> tasks_;
  std::vector<scheduler::PlannedPack> packs_;
};

}  // namespace traygrid::model
