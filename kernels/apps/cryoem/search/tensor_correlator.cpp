// The host's side of tensor_cores.cl.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/engine/gpu_engine.hpp"
#include "kernels/apps/cryoem/search/correlator.hpp"
#include "kernels/apps/cryoem/search/tensor_constants.h"
#include "kernels/devices/parallel.hpp"

namespace traygrid::embedded {
std::string_view cryoem_tensor_source();
std::string_view cryoem_tensor_fatbin();
}  // namespace traygrid::embedded

namespace traygrid::cryoem {
namespace {

constexpr std::array kernel_sizes{1, 3, 6};
constexpr std::size_t tile_words = tile_side * tile_side / 2;
constexpr float half_range = 1 << half_exponent;

// The nearest number in half precision, for one within its range.
std::uint32_t half_bits(float value) {
  constexpr int dropped_bits = 13;
  constexpr std::uint32_t exponent_offset = (127U - 15U) << 23;
  const float size = std::abs(value);
  const std::uint32_t bits =
      size < 0x1p-14F ? static_cast<std::uint32_t>(std::lrint(size * 0x1p24F))
                      : (std::bit_cast<std::uint32_t>(size) - exponent_offset + (1U << (dropped_bits - 1))) >>
                            dropped_bits;
  return bits | (value < 0 ? 0x8000U : 0U);
}

// Writes the matrix `value(row, depth)` as the tensor cores take it.
void pack_tiles(float* words, int row_tiles, int depth_tiles, const auto& value) {
  for (int tile = 0; tile < row_tiles * depth_tiles; ++tile) {
    for (int thread = 0; thread < warp_threads; ++thread) {
      for (int word = 0; word < 4; ++word) {
        const int row = tile / depth_tiles * tile_side + word % 2 * 8 + thread / 4;
        const int depth = tile % depth_tiles * tile_side + word / 2 * 8 + thread % 4 * 2;
        *words++ =
            std::bit_cast<float>(half_bits(value(row, depth)) | half_bits(value(row, depth + 1)) << 16);
      }
    }
  }
}

std::vector<float> packed_bases(const SearchGrid& grid, int tiles) {
  const std::vector<float> bases = class_bases(grid);
  const std::size_t each = tile_words * tiles * tiles;
  std::vector<float> words(each * 2 * ring_classes);
  for (std::size_t basis = 0; basis * each < words.size(); ++basis) {
    pack_tiles(&words[basis * each], tiles, tiles, [&](int row, int depth) {
      const bool exists = std::max(row, depth) < grid.quarter();
      return exists ? bases[(basis * grid.quarter() + depth) * basis_width(grid) + row] : 0.0F;
    });
  }
  return words;
}

std::vector<float> shift_turns(const SearchGrid& grid, int box) {
  const double step = 2 * std::numbers::pi * grid.shift_step / box;
  std::vector<float> turns;
  for (int j = 0; j < grid.quarter(); ++j) {
    turns.push_back(static_cast<float>(step * std::cos(ring_angle(grid, j))));
    turns.push_back(static_cast<float>(step * std::sin(ring_angle(grid, j))));
  }
  return turns;
}

// For each reference, the most by which its products can exceed an image's largest harmonic.
std::vector<float> gains_of(const Coefficients& group) {
  std::vector<float> gains(group.references, std::numeric_limits<float>::min());
  for (const float* value = group.values.data(); value < group.values.data() + group.values.size();) {
    std::vector<float> sums(group.references);
    for (std::size_t ring = 0; ring < group.rings; ++ring) {
      for (float& sum : sums) {
        sum += std::abs(value[0]) + std::abs(value[1]);
        value += 2;
      }
    }
    std::ranges::transform(gains, sums, gains.begin(), std::ranges::max);
  }
  return gains;
}

class TensorCorrelator final : public Correlator {
 public:
  TensorCorrelator(GpuEngine& engine, std::unique_ptr<GpuProgram> program, const SearchGrid& grid, int box,
                   int tiles)
      : engine_(engine),
        gpu_(engine.gpu()),
        program_(std::move(program)),
        grid_(grid),
        tiles_(tiles),
        pairs_(image_ring_points(grid).count() / 2),
        turns_(upload(engine, shift_turns(grid, box))),
        bases_(upload(engine, packed_bases(grid, tiles))) {}

  int values_in_float() const override { return 2; }

  // A matrix for each harmonic, in which each reference is divided by its gain; and then those gains.
  std::vector<float> pack(const Coefficients& group) const override {
    const std::vector<float> gains = gains_of(group);
    const std::size_t each = matrix_words(group.references);
    std::vector<float> words(each * grid_.angles / 2 + gains.size());
    parallel_for(engine_.threads(), grid_.angles / 2, [&](std::size_t harmonic, int /*thread*/) {
      pack_tiles(&words[harmonic * each], row_tiles(group.references), RING_TILES(tiles_),
                 [&](int row, int depth) {
                   const int reference = row / tile_side * tile_pairs + row % tile_pairs;
                   if (reference >= group.references || depth / 2 >= grid_.rings) return 0.0F;
                   const bool to_sine = row % tile_side >= tile_pairs;
                   return group.factor(harmonic, depth / 2, reference, depth % 2 == 1, to_sine) /
                          gains[reference] * half_range;
                 });
    });
    std::ranges::copy(gains, words.end() - group.references);
    return words;
  }

  void take_harmonics(const Array& samples, int images, int /*searcher*/) override {
    images_ = images;
    columns_ = static_cast<int>(round_up(std::int64_t{images} * grid_.shifts(), block_columns));
    reserve(engine_, scales_, images);
    reserve(engine_, harmonics_, words_for(grid_.rings));
    gpu_.launch(*find_scales_, {images, 1, ring_threads},
                {buffer_of(samples), pairs_, grid_.quarter(), buffer_of(*scales_)});
    gpu_.launch(*take_harmonics_, {groups_of(angle_threads) * grid_.rings, 1, angle_threads},
                {grid_.quarter(), grid_.rings, grid_.side(), images, buffer_of(samples), pairs_,
                 buffer_of(*scales_), buffer_of(*turns_), buffer_of(*bases_), buffer_of(*harmonics_)});
  }

  std::vector<Peak> find_peaks(const Array& packed, int references, int /*searcher*/) override {
    const std::size_t peak_floats = sizeof(Peak) / sizeof(float);
    reserve(engine_, products_, words_for(references));
    reserve(engine_, column_peaks_, peak_floats * references * columns_);
    gpu_.launch(*sum_rings_, {groups_of(ring_threads), grid_.angles / 2, ring_threads},
                {grid_.quarter(), grid_.rings, references, buffer_of(packed), buffer_of(*harmonics_),
                 buffer_of(*products_)});
    gpu_.launch(*find_peaks_, {groups_of(angle_threads) * references, 1, angle_threads},
                {grid_.quarter(), grid_.side(), images_, references, buffer_of(*scales_), buffer_of(*bases_),
                 buffer_of(*products_), columns_, buffer_of(*column_peaks_)});
    std::vector<Peak> peaks = engine_.find_image_peaks(
        {grid_.rings, grid_.quarter(), grid_.shifts(), columns_}, images_, references, *column_peaks_);

    std::vector<float> gains(references);
    packed.read(matrix_words(references) * grid_.angles / 2, gains);
    for (std::size_t i = 0; i < peaks.size(); ++i) peaks[i].height *= gains[i / images_];
    return peaks;
  }

 private:
  static int row_tiles(int references) { return (references + tile_pairs - 1) / tile_pairs; }
  std::size_t matrix_words(int references) const {
    return tile_words * row_tiles(references) * RING_TILES(tiles_);
  }
  std::size_t words_for(std::size_t rows) const { return rows * columns_ * grid_.angles / 2; }
  int groups_of(int threads) const { return columns_ / (threads / warp_threads * warp_columns); }
  std::unique_ptr<GpuKernel> sized_kernel(const std::string& name) {
    return program_->kernel(name + "_" + std::to_string(tiles_));
  }

  GpuEngine& engine_;
  Gpu& gpu_;
  std::unique_ptr<GpuProgram> program_;
  SearchGrid grid_;
  int tiles_;
  int pairs_;  // Of an image's samples.
  int images_ = 0;
  int columns_ = 0;
  std::unique_ptr<GpuKernel> find_scales_ = program_->kernel("find_scales");
  std::unique_ptr<GpuKernel> take_harmonics_ = sized_kernel("take_harmonics");
  std::unique_ptr<GpuKernel> sum_rings_ = sized_kernel("sum_rings");
  std::unique_ptr<GpuKernel> find_peaks_ = sized_kernel("find_peaks");
  std::unique_ptr<Array> turns_;
  std::unique_ptr<Array> bases_;
  std::unique_ptr<Array> scales_;
  std::unique_ptr<Array> harmonics_;
  std::unique_ptr<Array> products_;
  std::unique_ptr<Array> column_peaks_;
};

// The card's generation does not tell: one that is newer than the build runs the code of the oldest.
bool has_tensor_cores(const Gpu& gpu, GpuProgram& program) {
  try {
    return gpu.max_group_threads(*program.kernel("find_scales")) >= ring_threads;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::unique_ptr<Correlator> make_tensor_correlator(Engine& engine, const SearchGrid& grid, int box) {
  auto* on_gpu = dynamic_cast<GpuEngine*>(&engine);
  const auto* tiles =
      std::ranges::find_if(kernel_sizes, [&](int size) { return size * tile_side >= grid.quarter(); });
  if (on_gpu == nullptr || on_gpu->gpu().backend() != Backend::cuda || tiles == kernel_sizes.end())
    return nullptr;
  auto program = on_gpu->gpu().load({embedded::cryoem_tensor_source(), embedded::cryoem_tensor_fatbin()});
  if (!has_tensor_cores(on_gpu->gpu(), *program)) return nullptr;
  return std::make_unique<TensorCorrelator>(*on_gpu, std::move(program), grid, box, *tiles);
}

}  // namespace traygrid::cryoem
