#pragma once

#include <functional>

#include "kernels/apps/pet/engine/engine.hpp"
#include "kernels/devices/raw_vector.hpp"

namespace traygrid::pet {

// Joins the runs of rays that threads have traced, in order, into batches on the device.
class Batcher {
 public:
  using Take = std::function<void(std::unique_ptr<Batch>)>;

  // About so many rays make a run.
  static constexpr std::uint64_t run_rays = 1 << 13;

  // `sigmas_per_mm` is as for `Engine::hold`.
  Batcher(Engine& engine, int threads, float sigmas_per_mm, Take take)
      : engine_(engine), threads_(threads), sigmas_per_mm_(sigmas_per_mm), take_(std::move(take)) {}

  void add(std::vector<Ray> run);
  // Hands over the rays that are left.
  void flush();

 private:
  Engine& engine_;
  int threads_;
  float sigmas_per_mm_;
  Take take_;
  std::vector<std::vector<Ray>> runs_;
  std::vector<std::size_t> starts_{0};  // Of each run in the batch, and then the batch's end.
  RawVector<Ray> joined_;
};

}  // namespace traygrid::pet
