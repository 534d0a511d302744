#include "kernels/apps/cryoem/engine/cpu_axis.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/devices/parallel.hpp"

namespace traygrid::cryoem::cpu {
namespace {

constexpr int bundle_lines = 16;  // Neighbouring lines share cache lines, so they are moved together.
constexpr int bundles_at_once = 8;

// Where the numbers of some lines lie on one side of a pass, and which bins of the transform they are.
class Bundle {
 public:
  Bundle(const AxisPass& pass, const AxisPass::Side& side, std::int64_t first_line)
      : pass_(pass),
        side_(side),
        lines_(static_cast<int>(
            std::min<std::int64_t>(bundle_lines, std::int64_t{pass.outer} * pass.inner - first_line))) {
    for (int line = 0; line < lines_; ++line) {
      const std::int64_t outer = (first_line + line) / pass.inner;
      starts_[line] = (outer * side.count * pass.inner + (first_line + line) % pass.inner) * side.floats;
    }
  }

  // Calls visit(offset in the array, offset among the bins, factor), in the order in which the array lies.
  void for_each(bool tapered, const auto& visit) const {
    const int period = pass_.period;
    const std::int64_t stride = std::int64_t{pass_.inner} * side_.floats;
    const float* taper = tapered ? pass_.taper.data() : nullptr;
    int bin = (side_.first % period + period) % period;
    for (int first = 0; first < side_.count; first += period - std::exchange(bin, 0)) {
      const int end = std::min(side_.count, first + period - bin);
      const int shift = bin - first;
      for (int line = 0; line < lines_ && pass_.inner == 1; ++line) {
        const std::int64_t start = starts_[line];
#pragma omp simd
        for (int index = first; index < end; ++index)
          visit(start + index * stride, line * period + shift + index, tapered ? taper[index] : 1);
      }
      for (int index = first; index < end && pass_.inner > 1; ++index) {
        const float factor = tapered ? taper[index] : 1;
        for (int line = 0; line < lines_; ++line)
          visit(starts_[line] + index * stride, line * period + shift + index, factor);
      }
    }
  }

 private:
  const AxisPass& pass_;
  const AxisPass::Side& side_;
  int lines_;
  std::array<std::int64_t, bundle_lines> starts_{};
};

void transform_bundle(const AxisPass& pass, std::int64_t first_line, Fft<float>& fft, const float* from,
                      float* to) {
  using Complex = std::complex<float>;
  Complex* bins = fft.values().data();
  std::fill_n(reinterpret_cast<float*>(bins), fft.values().size() * spectrum_floats, 0.0F);
  if (const Bundle source(pass, pass.from, first_line); pass.from.floats == 1) {
    source.for_each(pass.forward,
                    [=](std::int64_t at, int bin, float factor) { bins[bin] = from[at] * factor; });
  } else {
    source.for_each(pass.forward, [=](std::int64_t at, int bin, float factor) {
      bins[bin] += *reinterpret_cast<const Complex*>(from + at) * factor;
    });
  }
  pass.forward ? fft.forward() : fft.backward();
  if (const Bundle target(pass, pass.to, first_line); pass.to.floats == 1) {
    target.for_each(!pass.forward,
                    [=](std::int64_t at, int bin, float factor) { to[at] = bins[bin].real() * factor; });
  } else {
    target.for_each(!pass.forward, [=](std::int64_t at, int bin, float factor) {
      *reinterpret_cast<Complex*>(to + at) = bins[bin] * factor;
    });
  }
}

}  // namespace

void AxisTransforms::run(const AxisPass& pass, const float* from, float* to) {
  constexpr std::int64_t item_lines = std::int64_t{bundle_lines} * bundles_at_once;
  const std::int64_t lines = std::int64_t{pass.outer} * pass.inner;
  const auto items = static_cast<int>((lines + item_lines - 1) / item_lines);
  parallel_for(static_cast<int>(by_thread_.size()), items, [&](int item, int thread) {
    Fft<float>& fft = by_thread_[thread].try_emplace(pass.period, pass.period, bundle_lines).first->second;
    for (std::int64_t line = item * item_lines; line < std::min(lines, (item + 1) * item_lines);
         line += bundle_lines)
      transform_bundle(pass, line, fft, from, to);
  });
}

}  // namespace traygrid::cryoem::cpu
