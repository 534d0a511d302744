#include "kernels/cryoem/align/averages.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/binary_files.hpp"
#include "kernels/cryoem/maps/spectrum.hpp"
#include "kernels/cryoem/maps/sums.hpp"

namespace traygrid::cryoem {
namespace {

// The CTF² of a shell counts as no less than this share of the class's best shell.
constexpr float least_weight_share = 0.05;

// A class in a file, all in floats: its number, the sum of CTF² for each shell, and the summed image.
std::size_t record_floats(const Box& box) { return 1 + (box.nyquist() + 1) + box.pixels(); }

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

void sum_classes(Workshop& shop, Dataset& share, Outputs& outputs, const std::string& name) {
  const Box& box = share.box;
  std::map<int, Shells> weights;
  for (const Particle& particle : share.particles) {
    Shells& own = weights.try_emplace(particle.pose.reference, box.nyquist() + 1).first->second;
    for (int shell = 0; shell <= box.nyquist(); ++shell)
      own[shell] += particle.ctf.mean_square(static_cast<float>(shell));
  }
  const std::size_t floats_each = Lattice::padded(box.size, box.nyquist(), false).layer_points() * sum_floats;
  const std::size_t at_once = std::max<std::size_t>(shop.engine().appetite().class_floats / floats_each, 1);
  for (auto next = weights.begin(); next != weights.end();) {
    std::vector<int> classes;
    for (; next != weights.end() && classes.size() < at_once; ++next) classes.push_back(next->first);
    const std::vector<float> images = sum_images(shop, share, classes);
    for (std::size_t i = 0; i < classes.size(); ++i) {
      write_value(outputs, name, static_cast<float>(classes[i]));
      write_values(outputs, name, weights.at(classes[i]));
      write_values(outputs, name, std::span(images).subspan(i * box.pixels(), box.pixels()));
    }
  }
}

std::vector<float> average_classes(Engine& engine, int classes, const Box& box, const Files& made,
                                   const std::vector<std::string>& names) {
  std::vector<float> images(classes * box.pixels());
  std::map<std::size_t, Shells> weights;
  const auto add = [](std::span<float> sums, const float* more) {
    std::transform(sums.begin(), sums.end(), more, sums.begin(), std::plus());
  };
  const auto image_of = [&](std::size_t number) {
    return std::span(images).subspan(number * box.pixels(), box.pixels());
  };
  std::vector<float> record(record_floats(box));
  for (const std::string& name : names) {
    const std::unique_ptr<Source> source = made.open(name);
    for (std::uint64_t offset = 0; offset < source->size(); offset += record.size() * sizeof(float)) {
      source->read(offset, std::as_writable_bytes(std::span(record)));
      const std::size_t number = std::min<std::size_t>(static_cast<std::size_t>(record[0]), classes - 1);
      add(weights.try_emplace(number, box.nyquist() + 1).first->second, &record[1]);
      add(image_of(number), &record[record.size() - box.pixels()]);
    }
  }
  for (const auto& entry : weights) {
    const Shells& own = entry.second;
    const float least = least_weight_share * std::ranges::max(own);
    auto spectrum = Spectrum::of_images(engine, *upload(engine, image_of(entry.first)), 1, box.size);
    spectrum.filter([&](int /*image*/, int shell) { return 1 / std::max(own[shell], least); });
    std::ranges::copy(spectrum.pixels(engine), image_of(entry.first).begin());
  }
  return images;
}

bool class_sums_agree(const Source& one, const Source& other) {
  constexpr double tolerance = 0.1;
  const auto power = [](const Source& source) {
    double sum = 0;
    for (const double value : read_values<float>(source)) sum += value * value;
    return sum;
  };
  const double ours = power(one);
  return std::abs(ours - power(other)) <= tolerance * ours;
}

}  // namespace traygrid::cryoem
