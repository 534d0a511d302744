// The three products as operations of an Engine, in single precision.
#include <algorithm>

#include "kernels/apps/cryoem/search/correlator.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::cryoem {
namespace {

std::int64_t width_of(int references) {
  return round_up(std::int64_t{2} * references, Multiplication::row_multiple);
}

class PortableCorrelator final : public Correlator {
 public:
  PortableCorrelator(Engine& engine, const SearchGrid& grid, int box)
      : engine_(engine),
        grid_(grid),
        points_(image_ring_points(grid)),
        phases_(upload(engine, shift_phases(grid, points_, box))),
        bases_(upload(engine, class_bases(grid))),
        scratch_(engine.sizes().searchers) {}

  // [harmonic][from cosine, sine][ring][to cosine, sine][reference]
  std::vector<float> pack(const Coefficients& group) const override {
    const std::size_t width = width_of(group.references);
    std::vector<float> matrices(grid_.angles * group.rings * width);
    parallel_for(engine_.threads(), grid_.angles, [&](std::size_t part, int /*thread*/) {
      for (std::size_t ring = 0; ring < group.rings; ++ring) {
        float* row = &matrices[(part * group.rings + ring) * width];
        for (int reference = 0; reference < group.references; ++reference) {
          row[reference] = group.factor(part / 2, ring, reference, part % 2 == 1, false);
          row[group.references + reference] = group.factor(part / 2, ring, reference, part % 2 == 1, true);
        }
      }
    });
    return matrices;
  }

  void take_harmonics(const Array& samples, int images, int searcher) override {
    Scratch& scratch = scratch_[searcher];
    const RingShape shape = shape_of(images);
    const std::int64_t row = std::int64_t{shape.rings} * shape.columns;
    scratch.images = images;
    reserve(engine_, scratch.by_angle, grid_.angles * row);
    reserve(engine_, scratch.harmonics, grid_.angles * row);
    engine_.fold_rings(shape, images, points_.count(), samples, *phases_, *scratch.by_angle);

    const std::int64_t width = basis_width(grid_);
    const std::int64_t quarter = shape.quarter;
    for (std::int64_t parity = 0; parity < 2; ++parity) {
      engine_.multiply({.batches = 2,
                        .rows = shape.quarter,
                        .columns = static_cast<int>(row),
                        .depth = shape.quarter,
                        .left = {2 * parity * quarter * width, width, quarter * width},
                        .right = {2 * parity * quarter * row, row, quarter * row},
                        .product = {2 * parity * quarter * row, 2 * row, row}},
                       *bases_, *scratch.by_angle, *scratch.harmonics);
    }
  }

  std::vector<Peak> find_peaks(const Array& packed, int references, int searcher) override {
    Scratch& scratch = scratch_[searcher];
    const RingShape shape = shape_of(scratch.images);
    const std::int64_t quarter = shape.quarter;
    const std::int64_t row = std::int64_t{references} * shape.columns;
    const std::int64_t width = width_of(references);
    const std::int64_t depth = std::int64_t{2} * shape.rings;
    reserve(engine_, scratch.by_angle, grid_.angles * row);
    reserve(engine_, scratch.products, grid_.angles * row);
    engine_.multiply({.batches = 2 * shape.quarter,
                      .rows = 2 * references,
                      .columns = shape.columns,
                      .depth = 2 * shape.rings,
                      .left = {0, width, depth * width},
                      .right = {0, shape.columns, depth * shape.columns},
                      .product = {0, shape.columns, 2 * row}},
                     packed, *scratch.harmonics, *scratch.products);

    const std::int64_t basis = quarter * basis_width(grid_);
    for (std::int64_t parity = 0; parity < 2; ++parity) {
      engine_.multiply({.batches = 2,
                        .rows = shape.quarter,
                        .columns = static_cast<int>(row),
                        .depth = shape.quarter,
                        .left = {(ring_classes + 2 * parity) * basis, basis_width(grid_), basis},
                        .right = {2 * parity * quarter * row, 2 * row, row},
                        .product = {2 * parity * quarter * row, row, quarter * row}},
                       *bases_, *scratch.products, *scratch.by_angle);
    }
    return engine_.find_peaks(shape, scratch.images, references, *scratch.by_angle);
  }

 private:
  struct Scratch {  // Of one searcher.
    int images = 0;
    std::unique_ptr<Array> by_angle;
    std::unique_ptr<Array> harmonics;
    std::unique_ptr<Array> products;
  };

  RingShape shape_of(int images) const {
    RingShape shape{grid_.rings, grid_.quarter(), grid_.shifts()};
    shape.columns = static_cast<int>(round_up(std::int64_t{images - 1} * shape.shifts + shape.padded_shifts(),
                                              Multiplication::column_multiple));
    return shape;
  }

  Engine& engine_;
  SearchGrid grid_;
  Points points_;
  std::unique_ptr<Array> phases_;
  std::unique_ptr<Array> bases_;  // [plain, transposed][class][depth][row]
  std::vector<Scratch> scratch_;
};

}  // namespace

std::unique_ptr<Correlator> make_portable_correlator(Engine& engine, const SearchGrid& grid, int box) {
  return std::make_unique<PortableCorrelator>(engine, grid, box);
}

}  // namespace traygrid::cryoem
