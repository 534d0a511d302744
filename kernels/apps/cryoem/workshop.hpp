// What a pack works with. A device keeps it from pack to pack, and with it the images on the device.
#pragma once

#include "kernels/apps/cryoem/engine/transforms.hpp"
#include "kernels/apps/cryoem/image_feed.hpp"
#include "kernels/apps/cryoem/shots.hpp"
#include "kernels/kit/pack.hpp"

namespace traygrid::cryoem {

class Workshop {
 public:
  // `images` are the spectra of `pixels`, without padding.
  using Visit = std::function<void(std::span<Particle> chunk, const Array& pixels, const Spectra& images)>;

  Workshop(std::unique_ptr<Engine> engine, const Files& inputs)
      : engine_(std::move(engine)), transforms_(*engine_), feed_(*engine_, inputs) {}

  // Gives the one that the pack's device has kept, or else a new one. A new box ends the last one.
  static Workshop& of(tg::Pack& pack, const Box& box);

  Engine& engine() { return *engine_; }
  // Many small transforms are done sooner on the processor.
  Engine& host() { return *host_; }
  Transforms& transforms() { return transforms_; }
  ImageFeed& feed() { return feed_; }

  // The spectra hold the frequencies below `radius`.
  void for_each_chunk(const Dataset& dataset, std::span<Particle> particles, int radius, const Visit& visit,
                      std::size_t least_floats = 0);

  // Engine::back_project for all these particles, at their poses.
  double add_images(const Dataset& dataset, std::span<Particle> particles, int radius, const Points& points,
                    const std::vector<Rotation>& symmetry, const Spectra* model, Spectra& sums);

 private:
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Engine> host_ = make_cpu_engine(1);
  Transforms transforms_;
  ImageFeed feed_;
  Spectra images_;
};

// Weights that even out the power of the images' shells, as a sample of them shows it. The mean has none.
Shells whitening_weights(const Dataset& dataset, const Files& inputs);

}  // namespace traygrid::cryoem
