#include "kernels/apps/tomography/cut.hpp"

#include <doctest/doctest.h>

#include "kernels/apps/tomography/regrouping.hpp"
#include "kernels/formats/mrc.hpp"
#include "kernels/kit/cut.hpp"
#include "tests/kernels/formats/sample_files.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid::fbp {
namespace {

// A stack of which only the layout matters.
class Layout final : public ImageStack {
 public:
  Layout(Shape shape, Block block) : shape_(shape), block_(block) {}
  Shape shape() const override { return shape_; }
  Block block() const override { return block_; }
  void read(Range /*images*/, Range /*rows*/, std::span<float> /*pixels*/) const override {
    FAIL("pixels were read");
  }

 private:
  Shape shape_;
  Block block_;
};

constexpr Shape large{1800, 1024, 2048};
constexpr Range all_rows{0, 1024};

int choose_slab_rows(Shape scan, Range rows, const tg::Pool& pool) {
  return static_cast<int>(tg::cut(rows.size(), cost_of_slices(scan, rows), pool).front().size());
}

TEST_CASE("even a small scan makes several packs, and a larger pool gets more") {
  CHECK(choose_slab_rows({180, 2, 640}, {0, 2}, {}) == 1);
  CHECK(choose_slab_rows({180, 64, 128}, {0, 64}, {}) == 16);
  CHECK(choose_slab_rows({900, 1024, 512}, all_rows, {}) >
        choose_slab_rows({900, 1024, 512}, all_rows, {8, 64, 0}));
}

TEST_CASE("the packs of a large scan stay within 700 MB") {
  const int slab_rows = choose_slab_rows(large, all_rows, {});
  const int batch_views = static_cast<int>(
      tg::cut(large.images, cost_of_views(Layout(large, {1, 1024}), all_rows), {}).front().size());
  CHECK(slab_memory_bytes(large, slab_rows) < 700'000'000);
  CHECK(batch_memory_bytes(large, all_rows, batch_views, {}) < 700'000'000);
}

TEST_CASE("slabs are whole groups of slices where every worker may have a GPU") {
  CHECK(choose_slab_rows(large, all_rows, {.workers = 1, .cpus = 16, .gpus = 1}) == slices_in_group);
  CHECK(choose_slab_rows(large, all_rows, {.workers = 2, .cpus = 16, .gpus = 1}) == slices_in_group / 2);
}

TEST_CASE("only a large scan that would be decoded again and again is regrouped") {
  CHECK(needs_regrouping(Layout(large, {1, 1024}), {.rows = all_rows}, 16));
  CHECK(!needs_regrouping(Layout(large, {}), {.rows = all_rows}, 16));
  CHECK(!needs_regrouping(Layout(large, {1800, 1}), {.rows = all_rows}, 16));
  CHECK(needs_regrouping(Layout(large, {}), {.rows = all_rows}, 16, 1024));
  CHECK(!needs_regrouping(Layout({180, 128, 128}, {1, 128}), {.rows = {0, 128}}, 16));
}

TEST_CASE("regrouped pieces give each slab the sinograms that the scan itself gives") {
  MemoryFiles files;
  const Sample sample = counting_sample({7, 150, 5});
  files["s"] = mrc_bytes(sample);
  const Scan scan{.projections = open_mrc(files, "s").stack};
  const Range rows{3, 144};  // In more slabs than there are bands.
  const Regrouping regrouping(sample.shape, rows, 2, {1}, 3);
  const SinogramReader reader(scan, Regrouping::rows_to_read(rows, {1}), 2);
  for (const Range views : regrouping.batches()) {
    const std::vector<float> sinograms = reader.read(views);
    regrouping.write_bands({sinograms, Regrouping::rows_to_read(rows, {1}), views}, files);
    regrouping.write_probes({sinograms, Regrouping::rows_to_read(rows, {1}), views}, files);
  }

  CHECK(regrouping.read_probes(files) == sample.part({0, 7}, {1, 2}).pixels);
  for (const Range slab : split(rows, 2)) {
    MemoryFiles pieces;
    for (const std::string& name : regrouping.pieces_of(slab)) pieces[name] = files[name];
    std::vector<float> sinograms(Shape{7, slab.size(), 5}.pixels());
    regrouping.read_slab(pieces, slab, sinograms);
    CHECK(sinograms == SinogramReader(scan, slab, 1).read({0, 7}));
  }
}

}  // namespace
}  // namespace traygrid::fbp
