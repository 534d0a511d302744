// A made-up session at the microscope. Each particle follows from the seed and its own number alone.
#pragma once

#include "common/base/params.hpp"
#include "kernels/apps/cryoem/engine/transforms.hpp"
#include "kernels/apps/cryoem/simulate/phantom.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid::cryoem {

// The molecule in each of its states, ready to be projected.
struct Specimen {
  std::vector<Spectra> models;
  float mass = 0;
};

class Experiment {
 public:
  // Throws bad_input for options that are out of range.
  Experiment(const Params& params, const Files& inputs);

  const Box& box() const { return box_; }
  int particles() const { return particles_; }
  int stacks() const { return (particles_ + stack_images_ - 1) / stack_images_; }
  int stack_images() const { return stack_images_; }
  static std::string stack_name(int stack);

  // One for each state.
  std::vector<Map> maps() const;
  // With the true poses.
  void write_star(Outputs& outputs, const std::string& name) const;

  // The deviation of the noise that gives the wanted ratio.
  float noise_for(Engine& engine, const Specimen& specimen) const;
  std::vector<float> images_of(Engine& engine, const Specimen& specimen, int stack, float noise) const;

 private:
  struct Drawn {
    Angles angles;
    double origin_x = 0;
    double origin_y = 0;
    Microscopy microscopy;
    int state = 0;  // From 1, and 0 for junk.
  };

  Drawn draw(int particle) const;
  std::vector<float> project(Engine& engine, const Spectra& model, std::span<const int> particles) const;
  // Adds what passes through the CTF beside the molecule: ice of this deviation, and half of the junk.
  void add_ice(Engine& host, std::span<float> image, const Drawn& drawn, float deviation, float mass,
               Dice& dice) const;

  const Files& inputs_;
  std::optional<std::string> map_name_;
  std::vector<Rotation> symmetry_;
  Box box_;
  int particles_;
  int stack_images_;
  std::uint64_t seed_;
  double snr_;
  double max_shift_;
  int states_;
  double junk_share_;
  double ice_share_;
};

}  // namespace traygrid::cryoem
