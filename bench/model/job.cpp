#include "bench/model/job.hpp"

#include "kernels/apps/cryoem/shares.hpp"

namespace traygrid::model {
namespace {

constexpr double merging_plan_seconds = 0.005;
constexpr double adding_seconds_a_byte = 1e-9;

}  // namespace

double Job::plan_seconds() const {
  if (sums_ > 0) return merging_plan_seconds;
  return iteration_ < costs_.iterations.size() ? costs_.iterations[iteration_].plan_seconds
                                               : costs_.last_plan_seconds;
}

std::vector<scheduler::PlannedPack> Job::plan(const PlanInput& input) {
  const tg::Pool pool{.workers = input.workers,
                      .link_bytes_per_second = input.link_bytes_per_second,
                      .measured = input.slots,
                      .holders = input.holders};
  ++round_;
  tasks_.clear();
  if (sums_ > 0) {
    merge_sums(pool);
  } else if (iteration_ < costs_.iterations.size()) {
    costs_.most_cut_images > 0 ? cut_images(pool) : deal_images(pool);
  }
  return std::exchange(packs_, {});
}

void Job::deal_images(const tg::Pool& pool) {
  const Iteration& iteration = costs_.iterations[iteration_];
  const cryoem::Box box{static_cast<int>(std::sqrt(costs_.image_bytes / sizeof(float)))};
  tg::Cost cost =
      cryoem::cost_of_images(box, costs_.images, 0.0, static_cast<std::uint64_t>(iteration.sum_bytes));
  cost.core_seconds = iteration.core_seconds;
  cost.input_bytes = static_cast<std::uint64_t>(static_cast<double>(costs_.images) * costs_.image_bytes);
  cost.seconds_each = iteration.seconds_each;
  cost.shared_bytes = static_cast<std::uint64_t>(iteration.shared_bytes);
  cost.rounds = static_cast<int>(costs_.iterations.size());
  const std::vector<tg::Lot> lots = tg::deal(costs_.images, cost, pool);
  const Blob reference{--last_name_, iteration.shared_bytes};
  for (const tg::Lot& lot : lots) {
    Task task{{reference}, 0, iteration.seconds_each, iteration.sum_bytes};
    for (const tg::Span span : lot.spans) take_images(span, task);
    if (lots.size() == 1) {
      task.serial_seconds += iteration.final_seconds;
      task.result_bytes = iteration.final_bytes;
    }
    add(lot.dealing, std::move(task));
  }
  lots.size() == 1 ? ++iteration_ : sums_ = lots.size();
}

void Job::cut_images(const tg::Pool& pool) {
  const Iteration& iteration = costs_.iterations[iteration_];
  const auto images = static_cast<double>(costs_.images);
  const tg::Cost cost{.core_seconds = iteration.core_seconds,
                      .input_bytes = static_cast<std::uint64_t>(images * costs_.image_bytes),
                      .most_items = costs_.most_cut_images,
                      .grain = costs_.cut_grain};
  for (const tg::Span span : tg::cut(costs_.images, cost, pool)) {
    Task task{.result_bytes = iteration.final_bytes * static_cast<double>(span.size()) / images};
    take_images(span, task);
    add(std::nullopt, std::move(task));
  }
  ++iteration_;
}

void Job::take_images(tg::Span span, Task& task) const {
  const auto blob_of = [&](std::int64_t image) {
    return static_cast<std::int64_t>(static_cast<double>(image) * costs_.image_bytes / costs_.blob_bytes);
  };
  task.core_seconds += costs_.iterations[iteration_].core_seconds * static_cast<double>(span.size()) /
                       static_cast<double>(costs_.images);
  for (std::int64_t blob = blob_of(span.first); blob <= blob_of(span.end - 1); ++blob) {
    if (task.blobs.empty() || task.blobs.back().name != blob) task.blobs.push_back({blob, costs_.blob_bytes});
  }
}

void Job::merge_sums(const tg::Pool& pool) {
  const Iteration& iteration = costs_.iterations[iteration_];
  const std::vector<Slot> slots = tg::merging_slots(pool, round_ / 2);
  const std::size_t groups = tg::merging_of(sums_, iteration.sum_bytes, pool, slots).groups;
  for (std::size_t group = 0; group < groups; ++group) {
    Task task{.result_bytes = groups == 1 ? iteration.final_bytes : iteration.sum_bytes};
    for (std::size_t sum = sums_ * group / groups; sum < sums_ * (group + 1) / groups; ++sum)
      task.blobs.push_back({--last_name_, iteration.sum_bytes});
    task.serial_seconds =
        adding_seconds_a_byte * iteration.sum_bytes * static_cast<double>(task.blobs.size()) +
        (groups == 1 ? iteration.final_seconds : 0);
    add(Dealing{{}, slots[group].worker, slots[group].is_gpu}, std::move(task));
  }
  sums_ = groups == 1 ? 0 : groups;
  iteration_ += groups == 1 ? 1 : 0;
}

void Job::add(const std::optional<Dealing>& dealing, Task task) {
  double bytes = 0;
  for (const Blob& blob : task.blobs) bytes += blob.bytes;
  packs_.push_back({dealing, static_cast<std::uint64_t>(bytes)});
  tasks_.push_back(std::move(task));
}

}  // namespace traygrid::model
