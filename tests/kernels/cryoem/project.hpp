// A project that `simulate` makes, and whole jobs on it.
#pragma once

#include "tests/kernels/cryoem/oracle.hpp"
#include "tests/kernels/cryoem/results.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::cryoem {

inline const Pool one_worker{1, 4};
inline const Pool three_workers = eager_pool(3, 6);

struct Project {
  std::unique_ptr<Device> device = open_device_under_test();
  MemoryFiles files;

  void simulate(Params params) {
    params.insert({{"box", 32.0}, {"pixel", 4.0}, {"particles", 200.0}, {"per-stack", 70.0}, {"snr", 2.0}});
    files = run_app("simulate", params, files, *device).files();
  }

  AppResult run(std::string_view app, Params params, const Pool& pool = one_worker) {
    params.insert({"particles", std::string("particles.star")});
    AppResult result = run_app(app, params, files, *device, pool);
    for (const auto& [name, bytes] : result.outputs) files[name] = bytes;
    return result;
  }

  double map_correlation() const {
    return oracle::correlation(voxels_of(files, "map.mrc"), voxels_of(files, "true_map.mrc"));
  }
};

}  // namespace traygrid::cryoem
