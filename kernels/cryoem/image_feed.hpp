// Brings particles' images from their stacks to the device, a chunk at a time, and keeps those that fit
// there.
#pragma once

#include <functional>
#include <map>

#include "kernels/cryoem/engine/engine.hpp"
#include "kernels/cryoem/particles/dataset.hpp"

namespace traygrid::cryoem {

class ImageFeed {
 public:
  enum class Background { kept, removed };  // The background is the mean of an image's corners.

  // `pixels` holds the images of the chunk, which is a part of the particles given.
  using Visit = std::function<void(std::span<Particle> chunk, const Array& pixels)>;

  ImageFeed(Engine& engine, const Files& inputs, Background background)
      : engine_(engine), inputs_(inputs), background_(background) {}

  // Throws bad_input for an image that holds anything but finite numbers.
  void for_each_chunk(const Dataset& dataset, std::span<Particle> particles, const Visit& visit);

 private:
  using Key = std::vector<std::pair<int, int>>;  // Stacks and images.

  static Key key_of(std::span<const Particle> chunk);
  void read(const Dataset& dataset, const Key& key, std::vector<float>& pixels) const;
  const Array& send(Key key, std::span<const float> pixels);

  Engine& engine_;
  const Files& inputs_;
  Background background_;
  std::map<Key, std::unique_ptr<Array>> kept_;
  std::size_t kept_floats_ = 0;
  std::unique_ptr<Array> passing_;
  std::array<std::vector<float>, 2> buffers_;
};

}  // namespace traygrid::cryoem
