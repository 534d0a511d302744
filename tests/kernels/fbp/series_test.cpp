// Jobs of several scans, and what their packs read.
#include "kernels/apps/tomography/series.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "kernels/host/local_job.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/fbp/setup.hpp"

namespace traygrid::fbp {
namespace {

using namespace std::string_literals;
using Names = std::vector<std::string>;

std::string exchange_bytes(const Phantom& phantom, const std::vector<hsize_t>& chunk = {}) {
  return Hdf5Builder()
      .images("/exchange/data", phantom.counts(), H5T_STD_U16LE, chunk)
      .images("/exchange/data_white", phantom.field(1, flat_counts))
      .numbers("/exchange/theta", phantom.degrees)
      .bytes();
}

TEST_CASE("each of several scans gives what it would alone") {
  MemoryFiles files;
  files["a.h5"] = exchange_bytes({});
  files["b.h5"] = exchange_bytes({.columns = 40, .rows = 5, .center = 18.2, .radius = 15});
  const auto device = open_device(Backend::serial, 0, 1);
  const AppResult both = run_app("fbp", {{"scan", Names{"a.h5", "b.h5"}}}, files, *device);
  CHECK(both.outputs.size() == 4);
  for (const std::string name : {"a", "b"}) {
    const AppResult alone = run_app("fbp", {{"scan", Names{name + ".h5"}}}, files, *device);
    CHECK((both.outputs.at(name + "/volume.mrc") == alone.outputs.at("volume.mrc")));
    CHECK(both.figures.at(name + "/center") == alone.figures.at("center"));
  }
  CHECK_REFUSED(run_app("fbp", {{"scan", Names{"a.h5", "./a.h5"}}}, files, *device), "named twice");
  CHECK_REFUSED(run_app("fbp", {{"scan", Names{"a.h5", "b.h5"}}, {"center", 50.0}}, files, *device),
                "b.h5: --center 50 is off");
}

TEST_CASE("no two scans share a folder") {
  MemoryFiles files;
  files["run.1/p_1.tif"] = "";
  CHECK(output_folders({"x/a.h5", "run.1/"}, files) == Names{"a", "run.1"});
  CHECK(output_folders({"x/a.h5", "y/a.h5", "y/b.h5"}, files) == Names{"x_a", "y_a", "b"});
  CHECK(output_folders({"a.h5", "A.nxs", "job.json.h5", ".h5"}, files) ==
        Names{"a.h5", "A.nxs", "job.json.h5", ".h5"});
  CHECK(output_folders({"a.h5", "A.h5"}, files) == Names{"a.h5-1", "A.h5-2"});
}

TEST_CASE("a pack names all that it reads, which is little of a long scan and nothing of another") {
  const Phantom phantom{.columns = 512, .rows = 128, .center = 256, .degrees = steps(0, 0.75, 240)};
  const Sample views{{240, 128, 512}, std::vector<float>(Shape{240, 128, 512}.pixels(), 1)};
  for (const std::vector<hsize_t>& chunk : {std::vector<hsize_t>{}, {1, 128, 512}}) {
    MemoryFiles files;
    files["a.h5"] = Hdf5Builder()
                        .images("/exchange/data", views, H5T_IEEE_F32LE, chunk, H5Z_FILTER_SHUFFLE)
                        .images("/exchange/data_white", phantom.field(1, 2))
                        .numbers("/exchange/theta", phantom.degrees)
                        .bytes();
    files["b.h5"] = exchange_bytes({});
    const Params params = params_for("fbp", {{"scan", Names{"a.h5", "b.h5"}},
                                             {"rows", "0:2"s},
                                             {"center", 30.0},
                                             {"paganin", 1.0},
                                             {"energy", 25.0},
                                             {"distance", 9.0},
                                             {"pixel-size", 1.0}});
    LocalJob job(built_in_app("fbp"), params, files, files.names(), eager_pool(1, 1));
    const auto device = open_device(Backend::serial, 0, 1);
    App app(built_in_app("fbp"));
    job.plan_round();
    const Plan& plan = job.plan();
    for (const Plan::Pack& pack : {plan.packs.at(0), plan.packs.at(9), plan.packs.back()}) {
      std::uint64_t bytes = 0;
      for (const FileExtent& extent : pack.reads.value()) {
        CHECK(extent.file == pack.reads->front().file);
        bytes += extent.size;
      }
      if (chunk.empty()) CHECK(bytes < files["a.h5"].size() / 2);
      CHECK_NOTHROW(job.compute(app, *device, pack));
    }
  }
}

}  // namespace
}  // namespace traygrid::fbp
