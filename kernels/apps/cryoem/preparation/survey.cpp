#include "kernels/apps/cryoem/preparation/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/apps/cryoem/preparation/image_statistics.hpp"
#include "kernels/apps/cryoem/preparation/preparer.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::cryoem {
namespace {

constexpr std::size_t sampled_images = 200;
constexpr std::size_t most_sampled_images = 2000;  // So many are read if fewer leave the contrast in doubt.
constexpr double least_significance = 4;           // In standard errors.
constexpr int profile_rings = 7;

// What the images of a sample show, one value for each that is not blank.
struct Sample {
  std::vector<float> noise;
  std::vector<float> corner_share;  // The corners' deviation over the whole image's.
  std::vector<float> offset;        // These three are in units of the image's deviation.
  std::vector<float> ramp;          // The rise from the middle to the edge.
  std::vector<float> mass;
  std::array<double, profile_rings> ring_sums{};  // The mean image, from its middle outward.
  std::array<double, profile_rings> ring_counts{};
};

// The mass weighs pixels by a parabola. At low frequencies a CTF is a constant less a Laplacian, and under
// that weight both give a particle of any shape, even a hollow one, the sign of its density.
void add_profile(Sample& sample, std::span<const float> image, int box, float background, float deviation) {
  const double radius = box / 2.0;
  double mass = 0;
  for (int y = 0; y < box; ++y) {
    for (int x = 0; x < box; ++x) {
      const double squared =
          (std::pow(x + 0.5 - radius, 2) + std::pow(y + 0.5 - radius, 2)) / (radius * radius);
      if (squared >= 1) continue;
      const double value = (image[y * box + x] - background) / deviation;
      const int ring = std::max(static_cast<int>(std::sqrt(squared) * (profile_rings + 1)) - 1, 0);
      mass += (1 - squared) * value;
      sample.ring_sums.at(ring) += value;
      sample.ring_counts.at(ring) += 1;
    }
  }
  sample.mass.push_back(static_cast<float>(mass / (radius * radius)));
}

Sample take_sample(const Dataset& dataset, std::size_t count, const Files& inputs) {
  Sample sample;
  Preparer reader(dataset, inputs);
  for (const Particle& particle : sample_of(dataset.particles, count)) {
    const Box box = dataset.stored_box(particle);
    std::vector<float> image(box.pixels());
    reader.read_stored(particle, image);
    Moments moments = Moments::of(image);
    if (dataset.preparation.removes_outliers) remove_outliers(image, box.size, moments);
    if (moments.deviation == 0) continue;
    const Corners corners = Corners::of(image, box.size);
    sample.noise.push_back(noise_of(moments, corners));
    sample.corner_share.push_back(corners.deviation / moments.deviation);
    sample.offset.push_back(corners.mean / moments.deviation);
    sample.ramp.push_back(std::hypot(corners.slope_x, corners.slope_y) * static_cast<float>(box.nyquist()) /
                          moments.deviation);
    add_profile(sample, image, box.size, corners.mean, moments.deviation);
  }
  return sample;
}

float percentile(std::vector<float> values, std::size_t percent) {
  std::ranges::sort(values);
  return values[((values.size() - 1) * percent + 50) / 100];
}

// Whether the mean is too far from zero for chance. Few values say little of their own spread.
bool is_significant(const Statistics& values) {
  constexpr double lost_values = 3;
  return values.count > lost_values && std::abs(values.mean) * std::sqrt(values.count - lost_values) >
                                           least_significance * values.standard_deviation();
}

// It is 1 for white particles and -1 for black ones, if the mass and the mean image's strongest ring agree,
// and else 0.
int sign_of(const Sample& sample) {
  double strongest = 0;
  for (int ring = 0; ring < profile_rings; ++ring) {
    const double mean = sample.ring_sums.at(ring) / sample.ring_counts.at(ring);
    if (std::abs(mean) > std::abs(strongest)) strongest = mean;
  }
  const Statistics mass = Statistics::of(sample.mass);
  if (!is_significant(mass) || mass.mean * strongest <= 0) return 0;
  return strongest > 0 ? 1 : -1;
}

void choose_background(const Sample& sample, ParticleFile& file) {
  constexpr double least_offset = 0.1;
  constexpr double least_spread = 0.35;
  constexpr float least_ramp = 0.5F;
  using enum Preparation::Background;
  const Statistics offset = Statistics::of(sample.offset);
  Preparation::Background& background = file.dataset.preparation.background;
  background = of_strays;
  if ((std::abs(offset.mean) > least_offset && is_significant(offset)) ||
      std::hypot(offset.mean, offset.standard_deviation()) > least_spread)
    background = mean;
  if (percentile(sample.ramp, 75) > least_ramp) background = plane;
  if (background == of_strays) return;
  file.warnings.push_back(
      fmt::format("the images' background {}, so each image's was subtracted; --no-normalise keeps it",
                  background == plane ? "slopes" : "is not zero"));
}

// Without noise, views and defocus alone make some images much stronger than others.
void choose_scale(const Sample& sample, ParticleFile& file) {
  constexpr float least_noisy_share = 0.6F;
  const float most_spread = percentile(sample.corner_share, 50) > least_noisy_share ? 1.6F : 3;
  const float spread = percentile(sample.noise, 95) / percentile(sample.noise, 5);
  Preparation& preparation = file.dataset.preparation;
  preparation.noise = percentile(sample.noise, 50);
  preparation.scale = spread > most_spread ? Preparation::Scale::all : Preparation::Scale::of_strays;
  if (spread <= most_spread) return;
  file.warnings.push_back(
      fmt::format("the images' scales differ by a factor of {:.3g}, so all were scaled to the same noise; "
                  "--no-normalise keeps them",
                  spread));
}

void allow_for_envelopes(ParticleFile& file, bool is_wanted) {
  const auto has_one = [](const Particle& each) { return each.ctf.scale != 1 || each.ctf.damping != 0; };
  std::vector<Particle>& particles = file.dataset.particles;
  if (!is_wanted) {
    for (Particle& particle : particles) particle.ctf = {particle.ctf.terms};
  } else if (std::ranges::all_of(particles, [](const Particle& each) { return each.ctf.scale == 0; })) {
    throw bad_input("rlnCtfScalefactor is 0 in every row, so no image would count: give --no-ctf-envelope");
  } else if (std::ranges::any_of(particles, has_one)) {
    file.warnings.emplace_back(
        "each image's CTF has the B factor and the scale that its file gives; --no-ctf-envelope leaves those "
        "out");
  }
}

void allow_for_aberrations(ParticleFile& file) {
  Dataset& dataset = file.dataset;
  if (dataset.aberrations.empty()) return;
  dataset.preparation.corrects_aberrations = true;
  for (Particle& particle : dataset.particles) {
    if (particle.aberrations >= 0)
      dataset.aberrations[particle.aberrations].add_to(particle.ctf, dataset.box.angstroms());
  }
  file.warnings.emplace_back(
      "the images were corrected for the beam tilt, aberrations or magnification that their file gives; "
      "--no-aberrations leaves those out");
}

}  // namespace

std::vector<tg::Option> with_preparation_options(std::vector<tg::Option> options) {
  options.push_back(tg::choice(
      "contrast", "auto|white|black",
      "whether the particles are white or black on their background; auto goes by their mean image"));
  options.push_back(tg::flag("no-normalise", "leave each image's background and scale as they are"));
  options.push_back(tg::flag("no-outlier-removal", "leave hot and dead pixels in the images"));
  options.push_back(
      tg::flag("no-aberrations", "ignore the file's beam tilt, Zernike terms and magnification matrix"));
  options.push_back(tg::flag("no-ctf-envelope", "ignore the file's rlnCtfBfactor and rlnCtfScalefactor"));
  return options;
}

void survey_images(ParticleFile& file, Use use, const Params& params, const Files& inputs) {
  Dataset& dataset = file.dataset;
  Preparation& preparation = dataset.preparation;
  preparation.removes_outliers = !is_set(params, "no-outlier-removal");
  if (!is_set(params, "no-aberrations")) allow_for_aberrations(file);
  allow_for_envelopes(file, !is_set(params, "no-ctf-envelope"));
  const Sample sample = take_sample(dataset, sampled_images, inputs);
  if (sample.noise.empty()) return;
  if (!is_set(params, "no-normalise")) {
    preparation.zeroes_corners = use == Use::search;
    choose_background(sample, file);
    choose_scale(sample, file);
  }

  const std::string contrast = text_param(params, "contrast");
  if (contrast != "auto") {
    preparation.sign = contrast == "black" ? -1 : 1;
    preparation.is_white = contrast == "black";
    return;
  }
  int sign = sign_of(sample);
  if (sign == 0 && dataset.particles.size() > sampled_images)
    sign = sign_of(take_sample(dataset, most_sampled_images, inputs));
  preparation.is_white = sign != 0;
  if (sign >= 0) return;
  preparation.sign = -1;
  file.warnings.emplace_back(
      "the mean image shows black particles, so the contrast was inverted; --contrast white leaves it as it "
      "is");
}

}  // namespace traygrid::cryoem
