// Direct Fourier inversion. Each point of a padded spectrum sums CTF x image and CTF² over the planes that
// pass near it, and their quotient is the least-squares map. Sums of different images simply add.
#pragma once

#include <complex>
#include <functional>

#include "kernels/apps/cryoem/maps/map.hpp"

namespace traygrid::cryoem {

// Zeros on the device, for Engine::back_project.
Spectra allocate_sums(Engine& engine, const Lattice& lattice, int images = 1);

// The sums of all classes, those of volumes as an array of `engine.for_volumes()`. `add` back-projects all
// images. Where the device holds only a slab of the sums, it does so for each, from the first layer up.
Spectra sum_volume(Engine& engine, const Lattice& lattice, const std::function<void(Spectra& slab)>& add);

// The sums of a volume, or of an image, in the host's memory, without the corners that no plane reaches.
class Sums {
 public:
  struct Sum {
    std::complex<float> value;
    float weight = 0;
  };
  // The layers lie apart, so that threads share the cost of getting their pages.
  using Layers = std::vector<std::vector<Sum>>;

  Sums(const Lattice& lattice, Layers layers);
  // Takes the class `number`. Only the host's arrays may be read by several `threads`.
  explicit Sums(const Spectra& on_device, int threads = 1, int number = 0);

  static std::uint64_t bytes(const Lattice& lattice);
  Layers layers() && { return std::move(layers_); }

  // The map is zero outside the sphere that fills its box.
  Map solve(Engine& device) const;

  // Clears all that the images' shells up to `last` have added.
  void clear_shells(int last);

 private:
  std::size_t layer_start(std::size_t layer) const { return row_starts_[layer * lattice_.rows()]; }
  std::span<const Sum> row(int y, int z) const;
  Sum at(int x, int y, int z) const;
  std::vector<float> least_weights(int threads) const;

  Lattice lattice_;
  std::vector<std::size_t> row_starts_;
  Layers layers_;
};

// The most memory that a pack takes to project, sum and solve a map below `radius`.
std::uint64_t volume_work_bytes(int box, int radius);

}  // namespace traygrid::cryoem
