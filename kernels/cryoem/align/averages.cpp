#include "kernels/cryoem/align/averages.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/binary_files.hpp"
#include "kernels/cryoem/maps/spectrum.hpp"
#include "kernels/cryoem/maps/sums.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::cryoem {
namespace {

// The CTF² of a shell counts as no less than this share of the class's best shell.
constexpr float least_weight_share = 0.05;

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

void sum_classes(Workshop& shop, Dataset& share, const std::function<void(ClassRecord)>& visit) {
  const Box& box = share.box;
  std::map<int, Shells> weights;
  for (const Particle& particle : share.particles) {
    Shells& own = weights.try_emplace(particle.pose.reference, box.nyquist() + 1).first->second;
    for (int shell = 0; shell <= box.nyquist(); ++shell)
      own[shell] += particle.ctf.mean_square(static_cast<float>(shell));
  }
  const std::size_t floats_each = Lattice::padded(box.size, box.nyquist(), false).layer_points() * sum_floats;
  const std::size_t at_once = std::max<std::size_t>(shop.engine().appetite().class_floats / floats_each, 1);
  std::vector<float> record(record_floats(box));
  for (auto next = weights.begin(); next != weights.end();) {
    std::vector<int> classes;
    for (; next != weights.end() && classes.size() < at_once; ++next) classes.push_back(next->first);
    const std::vector<float> images = sum_images(shop, share, classes);
    for (std::size_t i = 0; i < classes.size(); ++i) {
      record.front() = static_cast<float>(classes[i]);
      const auto pixels = std::ranges::copy(weights.at(classes[i]), record.begin() + 1).out;
      std::ranges::copy(std::span(images).subspan(i * box.pixels(), box.pixels()), pixels);
      visit(record);
    }
  }
}

void ClassTotals::add(ClassRecord record) {
  const auto add_to = [](std::span<float> sums, ClassRecord more) {
    std::ranges::transform(sums, more, sums.begin(), std::plus());
  };
  const std::size_t number =
      std::min(static_cast<std::size_t>(record[0]), images_.size() / box_.pixels() - 1);
  add_to(weights_.try_emplace(number, box_.nyquist() + 1).first->second, record.subspan(1));
  add_to(image_of(number), record.last(box_.pixels()));
}

void ClassTotals::add_file(const Source& sums) {
  std::vector<float> record(record_floats(box_));
  for (std::uint64_t offset = 0; offset < sums.size(); offset += record.size() * sizeof(float)) {
    sums.read(offset, std::as_writable_bytes(std::span(record)));
    add(record);
  }
}

std::vector<float> ClassTotals::averages(int threads) && {
  std::vector<std::unique_ptr<Engine>> engines(threads);
  parallel_for(threads, static_cast<int>(images_.size() / box_.pixels()), [&](int number, int thread) {
    if (!weights_.contains(number)) return;
    if (!engines[thread]) engines[thread] = make_cpu_engine(1);
    Engine& engine = *engines[thread];
    const Shells& own = weights_.at(number);
    const float least = least_weight_share * std::ranges::max(own);
    auto spectrum = Spectrum::of_images(engine, *upload(engine, image_of(number)), 1, box_.size);
    spectrum.filter([&](int /*image*/, int shell) { return 1 / std::max(own[shell], least); });
    std::ranges::copy(spectrum.pixels(engine), image_of(number).begin());
  });
  return std::move(images_);
}

std::span<float> ClassTotals::image_of(std::size_t number) {
  return std::span(images_).subspan(number * box_.pixels(), box_.pixels());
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
