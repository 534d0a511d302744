#include "kernels/apps/cryoem/engine/gpu_budget.hpp"

#include <algorithm>

namespace traygrid::cryoem {
namespace {

constexpr std::size_t largest_batch_floats = 512 << 20;
constexpr std::size_t batches_in_memory = 32;
constexpr std::size_t chunks_in_batch = 20;  // Their padded spectra are several times as large.
constexpr int batch_references = 128;

// The arrays of a transform that come before its spectrum.
std::size_t scratch_floats(const Lattice& lattice) {
  const std::size_t box = lattice.box;
  return box * (box * box + (box + lattice.rows()) * lattice.columns() * spectrum_floats);
}

}  // namespace

// Two thirds are for volumes and for the images that are kept. Searches and passing images have the rest.
GpuBudget::GpuBudget(const GpuLimits& limits, int box) {
  const std::size_t memory = limits.memory_bytes / sizeof(float);
  const std::size_t buffer = limits.buffer_bytes / sizeof(float);
  const std::size_t room = memory / 3 * 2;
  const std::size_t batch = std::min({largest_batch_floats, memory / batches_in_memory, buffer});

  const Lattice lattice = Lattice::padded(box, box / 2, true);
  const std::size_t model = lattice.points(1) * spectrum_floats;
  const std::size_t sums = lattice.points(1) * sum_floats;
  const std::size_t volumes = model + sums + scratch_floats(lattice);
  holds_volumes = volumes <= room && sums <= buffer;

  // Where no model fits, the direct method still can do without one.
  const std::size_t slab = std::min(buffer, model < room ? std::max(room - model, batch) : room);
  const std::size_t spare = holds_volumes ? room - volumes : 0;
  sizes = {.chunk_floats = batch / chunks_in_batch,
           .cache_floats = std::clamp(spare, batch / chunks_in_batch, memory / 4),
           .batch_floats = batch,
           .batch_references = batch_references,
           .reference_floats = memory / 16,
           .class_floats = batch,
           .slab_floats = holds_volumes ? sums : slab};
}

}  // namespace traygrid::cryoem
