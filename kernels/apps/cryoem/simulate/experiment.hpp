// A made-up session at the microscope. Each particle follows from the seed and its own number alone.
#pragma once

#include "common/base/params.hpp"
#include "kernels/apps/cryoem/engine/transforms.hpp"
#include "kernels/apps/cryoem/simulate/phantom.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid::cryoem {

class Experiment {
 public:
  // Throws bad_input for options that are out of range.
  Experiment(const Params& params, const Files& inputs);

  const Box& box() const { return box_; }
  int particles() const { return particles_; }
  int stacks() const { return (particles_ + stack_images_ - 1) / stack_images_; }
  int stack_images() const { return stack_images_; }
  static std::string stack_name(int stack);

  Map map() const;
  // With the true poses.
  void write_star(Outputs& outputs, const std::string& name) const;

  // The deviation of the noise that gives the wanted ratio.
  float noise_for(Engine& engine, const Spectra& model) const;
  std::vector<float> images_of(Engine& engine, const Spectra& model, int stack, float noise) const;

 private:
  struct Drawn {
    Angles angles;
    double origin_x = 0;
    double origin_y = 0;
    Microscopy microscopy;
  };

  Drawn draw(int particle) const;
  std::vector<float> project(Engine& engine, const Spectra& model, Range particles) const;

  const Files& inputs_;
  std::optional<std::string> map_name_;
  std::vector<Rotation> symmetry_;
  Box box_;
  int particles_;
  int stack_images_;
  std::uint64_t seed_;
  double snr_;
  double max_shift_;
};

}  // namespace traygrid::cryoem
