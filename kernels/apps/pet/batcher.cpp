#include "kernels/apps/pet/batcher.hpp"

#include "kernels/devices/parallel.hpp"

namespace traygrid::pet {

void Batcher::add(std::vector<Ray> run) {
  if (run.empty()) return;
  if (starts_.back() + run.size() > batch_rays) flush();
  starts_.push_back(starts_.back() + run.size());
  runs_.push_back(std::move(run));
}

void Batcher::flush() {
  if (runs_.empty()) return;
  joined_.resize(batch_rays);
  parallel_for(threads_, static_cast<int>(runs_.size()),
               [&](int run, int /*thread*/) { std::ranges::copy(runs_[run], &joined_[starts_[run]]); });
  const std::span<const Ray> rays = std::span(joined_).first(starts_.back());
  runs_.clear();
  starts_ = {0};
  take_(engine_.hold(rays, sigmas_per_mm_));
}

}  // namespace traygrid::pet
