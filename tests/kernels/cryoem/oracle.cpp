#include "tests/kernels/cryoem/oracle.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace traygrid::cryoem::oracle {

Balls::Balls(int box) : box_(box) {
  std::mt19937 random(3);
  std::uniform_real_distribution place(-0.17 * box, 0.17 * box);
  std::uniform_real_distribution deviation(1.2, 1.8);
  while (balls_.size() < 16)
    balls_.push_back({{place(random), place(random), place(random)}, deviation(random)});
}

std::vector<float> Balls::map() const {
  std::vector<float> map;
  const int first = -(box_ / 2);
  for (int z = first; z < first + box_; ++z) {
    for (int y = first; y < first + box_; ++y) {
      for (int x = first; x < first + box_; ++x) {
        double sum = 0;
        for (const auto& [centre, deviation] : balls_)
          sum +=
              std::exp(-std::pow(std::hypot(x - centre[0], y - centre[1], z - centre[2]) / deviation, 2) / 2);
        map.push_back(static_cast<float>(sum));
      }
    }
  }
  return map;
}

std::vector<float> Balls::images(std::span<const Particle> particles) const {
  std::vector<float> images;
  const int first = -(box_ / 2);
  for (const Particle& particle : particles) {
    const Pose& pose = particle.pose;
    for (int y = first; y < first + box_; ++y) {
      for (int x = first; x < first + box_; ++x) {
        double sum = 0;
        for (const auto& [centre, deviation] : balls_) {
          const double distance = std::hypot(x - dot(pose.rotation.row(0), centre) + pose.origin_x,
                                             y - dot(pose.rotation.row(1), centre) + pose.origin_y);
          sum +=
              std::sqrt(2 * std::numbers::pi) * deviation * std::exp(-std::pow(distance / deviation, 2) / 2);
        }
        images.push_back(static_cast<float>(sum));
      }
    }
  }
  return images;
}

std::vector<Particle> scatter(int count, float max_shift) {
  std::mt19937 random(5);
  std::uniform_real_distribution<float> unit(-1, 1);
  std::vector<Particle> particles(count);
  for (Particle& particle : particles) {
    particle.pose = {
        Rotation::of({180 * unit(random), to_degrees(std::acos(unit(random))), 180 * unit(random)}),
        max_shift * unit(random), max_shift * unit(random)};
  }
  return particles;
}

double relative_error(std::span<const float> values, std::span<const float> truth) {
  double errors = 0;
  double squares = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    errors += std::pow(values[i] - truth[i], 2);
    squares += std::pow(truth[i], 2);
  }
  return values.size() == truth.size() ? std::sqrt(errors / squares) : NAN;
}

double correlation(std::span<const float> one, std::span<const float> other) {
  const auto covariance = [](std::span<const float> a, std::span<const float> b) {
    const auto count = static_cast<double>(a.size());
    const double mean = std::accumulate(a.begin(), a.end(), 0.0) / count;
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - mean) * b[i];
    return sum;
  };
  if (one.size() != other.size()) return NAN;
  return covariance(one, other) / std::sqrt(covariance(one, one) * covariance(other, other));
}

}  // namespace traygrid::cryoem::oracle
