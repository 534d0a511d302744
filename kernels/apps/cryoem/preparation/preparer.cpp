#include "kernels/apps/cryoem/preparation/preparer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/maps/resampling.hpp"
#include "kernels/apps/cryoem/preparation/image_statistics.hpp"
#include "kernels/formats/mrc.hpp"

namespace traygrid::cryoem {
namespace {

constexpr float stray_scale_ratio = 4;

// Larger values would overflow the sums of their squares.
bool is_sound(std::span<const float> image) {
  constexpr std::uint32_t magnitude = 0x7fffffff;
  constexpr auto limit = std::bit_cast<std::uint32_t>(1e12F);
  const float* end = image.data() + image.size();
  std::uint32_t beyond = 0;
#pragma omp simd reduction(| : beyond)
  for (const float* pixel = image.data(); pixel < end; ++pixel)
    beyond |= limit - (std::bit_cast<std::uint32_t>(*pixel) & magnitude);
  return beyond <= magnitude;
}

}  // namespace

void Preparer::read_stored(const Particle& particle, std::span<float> image) {
  const std::string& name = dataset_.stacks[particle.stack].name;
  if (particle.stack != stack_number_) stack_ = open_mrc(inputs_, name).stack;
  stack_number_ = particle.stack;
  stack_->read({particle.image, particle.image + 1}, {0, dataset_.stored_box(particle).size}, image);
  if (!is_sound(image)) {
    throw bad_input(
        "image {} of {} holds NaN, infinity or values beyond 10¹²: leave it out, or extract it again",
        particle.image + 1, name);
  }
}

Repairs Preparer::read(const Particle& particle, std::span<float> image) {
  const Box& box = dataset_.box;
  const Box stored = dataset_.stored_box(particle);
  const bool is_resampled = stored.size != box.size || particle.pixel_ratio != 1;
  const bool zeroes_corners = dataset_.preparation.zeroes_corners;
  // Dividing by the CTF would magnify the error of a mean that was taken before it.
  const bool zeroes_last = zeroes_corners && particle.treatment == CtfTreatment::premultiplied;
  std::vector<float> other_size(is_resampled ? stored.pixels() : 0);
  const std::span<float> own = is_resampled ? std::span(other_size) : image;
  read_stored(particle, own);
  const Repairs repairs = normalise(own, stored.size, zeroes_corners && !zeroes_last);
  mender_.mend(own, particle);
  if (zeroes_last) level(own, stored.size, {.mean = Corners::of(own, stored.size).mean});
  if (is_resampled) std::ranges::copy(resample(std::move(other_size), 2, stored, box), image.begin());
  return repairs;
}

Repairs Preparer::normalise(std::span<float> image, int box, bool zeroes_corners) const {
  using Background = Preparation::Background;
  using Scale = Preparation::Scale;
  const Preparation& preparation = dataset_.preparation;
  Moments moments = Moments::of(image);
  const int outliers = preparation.removes_outliers ? remove_outliers(image, box, moments) : 0;
  const Corners corners = Corners::of(image, box);

  const bool has_stray_mean =
      preparation.background == Background::of_strays && std::abs(corners.mean) > moments.deviation;
  Corners plane = preparation.background == Background::plane ? corners : Corners{};
  if (preparation.background == Background::mean || has_stray_mean || zeroes_corners)
    plane.mean = corners.mean;

  const float noise = noise_of(moments, corners);
  const float ratio = noise > 0 ? preparation.noise / noise : 1;
  const bool has_stray_scale =
      preparation.scale == Scale::of_strays && std::max(ratio, 1 / ratio) > stray_scale_ratio;
  const float gain = preparation.sign * (preparation.scale == Scale::all || has_stray_scale ? ratio : 1);
  if (gain != 1 || plane.mean != 0 || preparation.background == Background::plane)
    level(image, box, plane, gain);
  return {static_cast<float>(outliers), has_stray_mean || has_stray_scale ? 1.0F : 0.0F};
}

}  // namespace traygrid::cryoem
