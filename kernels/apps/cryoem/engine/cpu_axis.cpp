#include "kernels/apps/cryoem/engine/cpu_axis.hpp"

#include <algorithm>
#include <array>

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

  // Calls visit(offset in the array, offset among the bins, factor).
  void for_each(bool tapered, const auto& visit) const {
    int bin = (side_.first % pass_.period + pass_.period) % pass_.period;
    for (int index = 0; index < side_.count; ++index) {
      const std::int64_t offset = std::int64_t{index} * pass_.inner * side_.floats;
      const float factor = tapered ? pass_.taper[index] : 1;
      for (int line = 0; line < lines_; ++line)
        visit(starts_[line] + offset, line * pass_.period + bin, factor);
      if (++bin == pass_.period) bin = 0;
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
  std::complex<float>* bins = fft.values().data();
  std::ranges::fill(fft.values(), 0.0F);
  const bool from_real = pass.from.floats == 1;
  Bundle(pass, pass.from, first_line).for_each(pass.forward, [&](std::int64_t offset, int bin, float factor) {
    bins[bin] += std::complex(from[offset], from_real ? 0 : from[offset + 1]) * factor;
  });
  pass.forward ? fft.forward() : fft.backward();
  const bool to_real = pass.to.floats == 1;
  Bundle(pass, pass.to, first_line).for_each(!pass.forward, [&](std::int64_t offset, int bin, float factor) {
    to[offset] = bins[bin].real() * factor;
    if (!to_real) to[offset + 1] = bins[bin].imag() * factor;
  });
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
