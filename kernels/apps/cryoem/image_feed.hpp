// Brings particles' images from their stacks to the device, prepared as their dataset says, a chunk at a
// time, and keeps those that fit there.
#pragma once

#include <functional>
#include <future>
#include <map>

#include "kernels/apps/cryoem/engine/engine.hpp"
#include "kernels/apps/cryoem/particles/dataset.hpp"
#include "kernels/apps/cryoem/preparation/repairs.hpp"
#include "kernels/devices/raw_vector.hpp"

namespace traygrid::cryoem {

class ImageFeed {
 public:
  // `pixels` holds the images of the chunk, which is a part of the particles given. They may be overwritten
  // once a visit returns, so it must have read its results by then.
  using Visit = std::function<void(std::span<Particle> chunk, const Array& pixels)>;

  ImageFeed(Engine& engine, const Files& inputs) : engine_(engine), inputs_(inputs) {}

  // Throws bad_input for an image that holds anything but finite numbers. After that the feed is of no use.
  void for_each_chunk(const Dataset& dataset, std::span<Particle> particles, const Visit& visit,
                      std::size_t least_floats = 0);

  // What was repaired in these particles' images, which have been fed.
  Repairs repairs_of(std::span<const Particle> particles) const;

 private:
  using Key = std::vector<std::pair<int, int>>;  // Stacks and images.

  struct Arrival {
    Array* pixels = nullptr;
    std::future<void> reading;  // Not valid if the device has them already.
  };

  Arrival send(const Dataset& dataset, std::span<const Particle> chunk, std::unique_ptr<Array>& passing);
  void read(const Dataset& dataset, std::span<const Particle> chunk, std::span<float> staging, Array& pixels);
  std::span<float> staging_for(const Box& box);

  Engine& engine_;
  const Files& inputs_;
  std::map<std::pair<int, int>, Repairs> repairs_;  // By stack and image, for those that had any.
  std::map<Key, std::unique_ptr<Array>> kept_;
  std::size_t kept_floats_ = 0;
  std::array<std::unique_ptr<Array>, 2> passing_;  // For chunks that are not kept, in turn.
  RawVector<float> staging_;                       // Unless the engine has better.
};

}  // namespace traygrid::cryoem
