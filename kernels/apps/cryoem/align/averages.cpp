#include "kernels/apps/cryoem/align/averages.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/apps/cryoem/maps/spectrum.hpp"
#include "kernels/apps/cryoem/maps/sums.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::cryoem {
namespace {

// The CTF² of a shell counts as no less than this share of the class's best shell.
constexpr float least_weight_share = 0.05;

double power_of(std::span<const float> values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

bool powers_agree(double one, double other) {
  constexpr double tolerance = 0.1;
  return std::abs(one - other) <= tolerance * one;
}

std::vector<float> sum_images(Workshop& shop, Dataset& share, std::span<const int> classes) {
  Engine& engine = shop.engine();
  const Box& box = share.box;
  const int count = static_cast<int>(classes.size());
  const Points points =
      disc_points(box.nyquist(), Shells(box.nyquist() + 1, 2 / static_cast<float>(box.pixels())));
  Spectra sums = allocate_sums(engine, Lattice::padded(box.size, box.nyquist(), false), count);
  shop.for_each_chunk(share, share.particles, box.nyquist(),
                      [&](std::span<Particle> chunk, const Array& /*pixels*/, const Spectra& images) {
                        Shots shots;
                        for (int image = 0; image < std::ssize(chunk); ++image) {
                          Pose pose = chunk[image].pose;
                          if (pose.reference < classes.front() || pose.reference > classes.back()) continue;
                          pose.reference = static_cast<int>(
                              std::ranges::lower_bound(classes, pose.reference) - classes.begin());
                          shots.shots.push_back(shot_of(chunk[image].ctf, pose, image, sums.lattice));
                          shots.planes.push_back(plane_of(pose.rotation, sums.lattice));
                        }
                        if (shots.count() > 0) engine.back_project(nullptr, images, shots, points, sums);
                      });
  const auto pixels = engine.allocate(count * box.pixels());
  shop.transforms().backward(sums, sum_floats, count, *pixels);
  return download(*pixels, count * box.pixels());
}

}  // namespace

ClassSums sum_classes(Workshop& shop, Dataset& share, std::size_t class_count) {
  const Box& box = share.box;
  ClassSums sums{std::vector<std::vector<float>>(class_count)};
  for (const Particle& particle : share.particles) {
    std::vector<float>& weights = sums.classes.at(particle.pose.reference);
    weights.resize(box.nyquist() + 1);
    for (int shell = 0; shell <= box.nyquist(); ++shell)
      weights[shell] += particle.ctf.mean_square(static_cast<float>(shell));
  }
  const std::size_t floats_each = Lattice::padded(box.size, box.nyquist(), false).layer_points() * sum_floats;
  const std::size_t at_once = std::max<std::size_t>(shop.engine().sizes().class_floats / floats_each, 1);
  for (int next = 0; next < std::ssize(sums.classes);) {
    std::vector<int> classes;
    for (; next < std::ssize(sums.classes) && classes.size() < at_once; ++next) {
      if (!sums.classes[next].empty()) classes.push_back(next);
    }
    if (classes.empty()) break;
    const std::vector<float> images = sum_images(shop, share, classes);
    for (std::size_t i = 0; i < classes.size(); ++i) {
      const auto image = std::span(images).subspan(i * box.pixels(), box.pixels());
      sums.classes[classes[i]].insert(sums.classes[classes[i]].end(), image.begin(), image.end());
    }
  }
  return sums;
}

Averages average(const ClassSums& sums, const Box& box, int threads) {
  Averages averages{std::vector<float>(sums.classes.size() * box.pixels())};
  std::vector<std::unique_ptr<Engine>> engines(threads);
  parallel_for(threads, static_cast<int>(sums.classes.size()), [&](int number, int thread) {
    const std::span<const float> own = sums.classes[number];
    if (own.size() != box.nyquist() + 1 + box.pixels()) return;
    if (!engines[thread]) engines[thread] = make_cpu_engine(1);
    Engine& engine = *engines[thread];
    const float least = least_weight_share * std::ranges::max(own.first(box.nyquist() + 1));
    Shells gains(box.nyquist() + 1);
    for (int shell = 0; shell <= box.nyquist(); ++shell) gains[shell] = 1 / std::max(own[shell], least);
    std::ranges::copy(
        Spectrum::of_map(engine, own.last(box.pixels()), box.size).filtered(gains).pixels(engine),
        &averages.pixels[number * box.pixels()]);
  });
  return averages;
}

bool ClassSums::agree(const ClassSums& one, const ClassSums& other) {
  const auto power = [](const ClassSums& sums) {
    return std::transform_reduce(sums.classes.begin(), sums.classes.end(), 0.0, std::plus(), power_of);
  };
  return one.classes.size() == other.classes.size() && powers_agree(power(one), power(other));
}

bool Averages::agree(const Averages& one, const Averages& other) {
  return one.pixels.size() == other.pixels.size() &&
         powers_agree(power_of(one.pixels), power_of(other.pixels));
}

}  // namespace traygrid::cryoem
