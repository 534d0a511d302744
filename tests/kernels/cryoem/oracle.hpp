// A molecule of Gaussian balls, whose images are known in closed form. Plain double precision.
#pragma once

#include <span>
#include <vector>

#include "kernels/apps/cryoem/particles/dataset.hpp"

namespace traygrid::cryoem::oracle {

class Balls {
 public:
  explicit Balls(int box);

  std::vector<float> map() const;
  // Without a CTF, one after another.
  std::vector<float> images(std::span<const Particle> particles) const;

 private:
  struct Ball {
    Vector3 centre;
    double deviation = 0;
  };

  int box_;
  std::vector<Ball> balls_;
};

// Random poses, with origins up to `max_shift`.
std::vector<Particle> scatter(int count, float max_shift);

double relative_error(std::span<const float> values, std::span<const float> truth);
double correlation(std::span<const float> one, std::span<const float> other);

}  // namespace traygrid::cryoem::oracle
