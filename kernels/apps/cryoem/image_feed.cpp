#include "kernels/apps/cryoem/image_feed.hpp"

#include <algorithm>

#include "kernels/apps/cryoem/engine/gpu_engine.hpp"
#include "kernels/apps/cryoem/preparation/preparer.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::cryoem {
namespace {

constexpr std::size_t floats_at_once = 1 << 21;  // A thread sleeps through a transfer, and is slow to wake.

}  // namespace

// A GPU computes on one chunk while the host reads and sends the next.
void ImageFeed::for_each_chunk(const Dataset& dataset, std::span<Particle> particles, const Visit& visit,
                               std::size_t least_floats) {
  const std::size_t floats = std::max(engine_.sizes().chunk_floats, least_floats);
  const std::size_t size = std::max<std::size_t>(floats / dataset.box.pixels(), engine_.threads());
  const auto chunk_at = [&](std::size_t first) {
    return particles.subspan(first).first(std::min(size, particles.size() - first));
  };
  const auto send_from = [&](std::size_t first) {
    return first < particles.size() ? send(dataset, chunk_at(first), passing_.at(first / size % 2))
                                    : Arrival{};
  };
  Arrival next = send_from(0);
  for (std::size_t first = 0; first < particles.size(); first += size) {
    if (next.reading.valid()) next.reading.get();
    const Array& pixels = *next.pixels;
    next = send_from(first + size);
    visit(chunk_at(first), pixels);
  }
}

// Rounds go through the images in a circle, so making room for new ones would only ever lose those needed
// next.
ImageFeed::Arrival ImageFeed::send(const Dataset& dataset, std::span<const Particle> chunk,
                                   std::unique_ptr<Array>& passing) {
  Key key;
  for (const Particle& particle : chunk) key.emplace_back(particle.stack, particle.image);
  if (const auto kept = kept_.find(key); kept != kept_.end()) return {kept->second.get()};

  const std::size_t floats = chunk.size() * dataset.box.pixels();
  const std::size_t room = engine_.sizes().cache_floats;
  const bool is_kept = kept_floats_ + floats <= room;
  if (is_kept) kept_floats_ += floats;
  std::unique_ptr<Array>& array = is_kept ? kept_[key] : passing;
  if (!array || array->size() < floats) array = engine_.allocate_raw(floats);
  return {array.get(), std::async(room > 0 ? std::launch::async : std::launch::deferred,
                                  [this, &dataset, own = std::vector(chunk.begin(), chunk.end()),
                                   staging = staging_for(dataset.box),
                                   pixels = array.get()] { read(dataset, own, staging, *pixels); })};
}

// An equal part for each thread.
std::span<float> ImageFeed::staging_for(const Box& box) {
  const std::size_t wanted = std::min(floats_at_once, engine_.sizes().chunk_floats / engine_.threads());
  const std::size_t floats = std::max(wanted, box.pixels()) * engine_.threads();
  if (auto* gpu = dynamic_cast<GpuEngine*>(&engine_)) return gpu->staging(floats);
  staging_.resize(floats);
  return staging_;
}

void ImageFeed::read(const Dataset& dataset, std::span<const Particle> chunk, std::span<float> staging,
                     Array& pixels) {
  const Box& box = dataset.box;
  const int count = static_cast<int>(chunk.size());
  std::vector<Repairs> repairs(count);
  const std::size_t room = staging.size() / engine_.threads();
  const int in_turn = static_cast<int>(room / box.pixels()) * engine_.threads();
  const int wanted = (count + in_turn - 1) / in_turn * engine_.threads();  // As many for each thread.
  const std::vector<Range> parts = split({0, count}, (count + wanted - 1) / wanted);
  parallel_for(engine_.threads(), static_cast<int>(parts.size()), [&](int part, int thread) {
    const std::span<float> buffer = staging.subspan(thread * room, parts[part].size() * box.pixels());
    Preparer preparer(dataset, inputs_);
    for (int i = parts[part].first; i < parts[part].end; ++i)
      repairs[i] =
          preparer.read(chunk[i], buffer.subspan((i - parts[part].first) * box.pixels(), box.pixels()));
    pixels.write_aside(parts[part].first * box.pixels(), buffer);
  });
  for (int i = 0; i < count; ++i) {
    if (!repairs[i].is_empty()) repairs_[{chunk[i].stack, chunk[i].image}] = repairs[i];
  }
}

Repairs ImageFeed::repairs_of(std::span<const Particle> particles) const {
  Repairs total;
  for (const Particle& particle : particles) {
    if (const auto found = repairs_.find({particle.stack, particle.image}); found != repairs_.end())
      tg::add(total, found->second);
  }
  return total;
}

}  // namespace traygrid::cryoem
