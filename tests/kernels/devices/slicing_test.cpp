#include <doctest/doctest.h>

#include <algorithm>
#include <utility>

#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid {
namespace {

// It runs nothing, but counts each group's runs, and says how long they would have taken.
class Kernel final : public GpuKernel {
 public:
  explicit Kernel(bool can_be_sliced = true) : GpuKernel(can_be_sliced) {}

  double seconds_a_group = 0;
  std::vector<std::vector<int>> runs;
  std::vector<double> launches;

 private:
  int max_group_threads() const override { return 1; }
  void enqueue(const GpuSlice& slice, std::span<const GpuArgument> arguments) override {
    run_timed(slice, arguments);
  }
  GpuSeconds run_timed(const GpuSlice& slice, std::span<const GpuArgument> /*arguments*/) override {
    const auto& [first_x, first_y, grid] = slice;
    for (int y = first_y; y < first_y + grid.groups_y; ++y) {
      for (int x = first_x; x < first_x + grid.groups_x; ++x) ++runs.at(y).at(x);
    }
    return GpuSeconds(
        launches.emplace_back(1e-5 + seconds_a_group * grid.group_work * grid.groups_x * grid.groups_y));
  }
};

class FakeGpu : public Gpu {
 public:
  FakeGpu() : Gpu({.group_threads = 1}, 1) {}
  Backend backend() const override { return Backend::opencl; }
  std::unique_ptr<GpuProgram> load(const GpuCode& /*code*/) override { return nullptr; }

  // Returns how long each launch took.
  std::vector<double> run(Kernel& kernel, const GpuGrid& grid) {
    kernel.runs.assign(grid.groups_y, std::vector(grid.groups_x, 0));
    kernel.launches.clear();
    launch(kernel, grid, {});
    REQUIRE(kernel.runs == std::vector(grid.groups_y, std::vector(grid.groups_x, 1)));
    return kernel.launches;
  }

 private:
  std::unique_ptr<GpuBuffer> make_buffer(std::size_t /*bytes*/) override { return nullptr; }
};

TEST_CASE_FIXTURE(FakeGpu, "the slower the device, the smaller its launches, and each group runs once") {
  for (const GpuGrid grid : {GpuGrid{6000, 1}, GpuGrid{37, 163}, GpuGrid{1, 6000}}) {
    std::size_t launches_of_faster = 0;
    for (const double seconds_a_group : {1e-7, 1e-4, 1e-3, 2e-2}) {
      Kernel kernel;
      kernel.seconds_a_group = seconds_a_group;
      const std::vector<double> launches = run(kernel, grid);
      CHECK(std::ranges::max(launches) < 0.1);
      CHECK(launches.size() > std::exchange(launches_of_faster, launches.size()));
    }
  }
}

TEST_CASE_FIXTURE(FakeGpu, "a fast device soon gets whole grids, but not of groups that do far more") {
  Kernel kernel;
  kernel.seconds_a_group = 1e-7;
  run(kernel, {300, 300});
  CHECK(run(kernel, {300, 300}).size() == 1);
  CHECK(std::ranges::max(run(kernel, {300, 300, 1, 1000})) < 0.1);
}

TEST_CASE_FIXTURE(FakeGpu, "kernels that go by a back end's own words are never sliced") {
  CHECK(GpuCode{"blockIdx TRAYGRID_KERNELS_BEGIN GROUP_X"}.can_be_sliced());
  CHECK_FALSE(GpuCode{"TRAYGRID_KERNELS_BEGIN get_group_id(0)"}.can_be_sliced());
  CHECK_FALSE(GpuCode{"an older portable.h"}.can_be_sliced());
  Kernel kernel(false);
  kernel.seconds_a_group = 1;
  CHECK(run(kernel, {100, 2}).size() == 1);
}

}  // namespace
}  // namespace traygrid
