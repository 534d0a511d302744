#include "kernels/apps/cryoem/engine/engine.hpp"

#include <algorithm>

#include "kernels/apps/cryoem/engine/gpu_engine.hpp"
#include "kernels/devices/fft.hpp"

namespace traygrid::cryoem {
namespace {

// Boxes are doubled up to this size, which takes a gigabyte of sums. Larger ones are padded by a quarter.
constexpr int largest_doubled_period = 512;
constexpr int period_multiple = 32;  // For quick transforms.

}  // namespace

Lattice Lattice::plain(int box, int radius, bool solid) { return {box, box, radius, solid}; }

Lattice Lattice::tight(int box, int radius, int least_padding) {
  const int period = least_padding > 0 ? fast_fft_length(box + least_padding) : box;
  return {box, period, (radius * period + box - 1) / box, true, true};
}

Lattice Lattice::padded(int box, int radius, bool solid) {
  const int least = (box + box / 4 + period_multiple - 1) / period_multiple * period_multiple;
  const int period = solid ? std::min(2 * box, std::max(largest_doubled_period, least)) : 2 * box;
  return {box, period, (radius * period + box - 1) / box, solid, true};
}

void Points::add(double at_x, double at_y, double its_weight, double its_ice) {
  x.push_back(static_cast<float>(at_x));
  y.push_back(static_cast<float>(at_y));
  weight.push_back(static_cast<float>(its_weight));
  ice.push_back(static_cast<float>(its_ice));
}

void Points::pad() {
  while (count() % multiple != 0) add(0, 0, 0);
}

std::unique_ptr<Engine> make_engine(Device& device, int box) {
  Gpu* gpu = device.gpu();
  return gpu != nullptr ? make_gpu_engine(*gpu, box) : make_cpu_engine(device.threads());
}

Array& reserve(Engine& engine, std::unique_ptr<Array>& array, std::size_t floats) {
  if (array && array->size() >= floats) return *array;
  array.reset();
  array = engine.allocate(floats);
  return *array;
}

std::unique_ptr<Array> upload(Engine& engine, std::span<const float> values) {
  auto array = engine.allocate_raw(values.size());
  array->write(0, values);
  return array;
}

std::vector<float> download(const Array& array, std::size_t floats) {
  std::vector<float> values(floats);
  array.read(0, values);
  return values;
}

void copy(const Array& from, Array& to, std::size_t offset) {
  constexpr std::size_t floats_at_once = 1 << 20;
  const std::size_t total = std::min(from.size(), to.size() - offset);
  std::vector<float> piece;
  for (std::size_t first = 0; first < total; first += piece.size()) {
    piece.resize(std::min(floats_at_once, total - first));
    from.read(first, piece);
    to.write(offset + first, piece);
  }
}

}  // namespace traygrid::cryoem
