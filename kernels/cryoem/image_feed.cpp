#include "kernels/cryoem/image_feed.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/cryoem/engine/gpu_engine.hpp"
#include "kernels/devices/parallel.hpp"
#include "kernels/formats/mrc.hpp"

namespace traygrid::cryoem {
namespace {

constexpr std::size_t floats_at_once = 1 << 21;  // A thread sleeps through a transfer, and is slow to wake.

// Larger values would overflow the sums of their squares.
bool is_sound(std::span<const float> image) {
  constexpr std::uint32_t magnitude = 0x7fffffff;
  constexpr auto limit = std::bit_cast<std::uint32_t>(1e12F);
  const float* end = image.data() + image.size();
  std::uint32_t beyond = 0;
#pragma omp simd reduction(| : beyond)
  for (const float* pixel = image.data(); pixel < end; ++pixel)
    beyond |= limit - (std::bit_cast<std::uint32_t>(*pixel) & magnitude);
  return beyond <= magnitude;
}

void remove_background(std::span<float> image, std::size_t box) {
  const double radius = static_cast<double>(box) / 2;
  double sum = 0;
  std::size_t count = 0;
  for (std::size_t y = 0; y < box; ++y) {
    const double height = static_cast<double>(y) + 0.5 - radius;
    const auto margin = static_cast<std::size_t>(radius - std::sqrt(radius * radius - height * height));
    const std::span<float> row = image.subspan(y * box, box);
    const float* left = row.data();
    const float* right = row.last(margin).data();
    float ends = 0;
#pragma omp simd reduction(+ : ends)
    for (std::size_t x = 0; x < margin; ++x) ends += left[x] + right[x];
    sum += ends;
    count += 2 * margin;
  }
  const auto mean = static_cast<float>(sum / static_cast<double>(count));
  float* pixels = image.data();
#pragma omp simd
  for (std::size_t i = 0; i < box * box; ++i) pixels[i] -= mean;
}

}  // namespace

// A GPU computes on one chunk while the host reads and sends the next.
void ImageFeed::for_each_chunk(const Dataset& dataset, std::span<Particle> particles, const Visit& visit) {
  const std::size_t size =
      std::max<std::size_t>(engine_.appetite().chunk_floats / dataset.box.pixels(), engine_.threads());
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
  const std::size_t room = engine_.appetite().cache_floats;
  const bool is_kept = kept_floats_ + floats <= room;
  if (is_kept) kept_floats_ += floats;
  std::unique_ptr<Array>& array = is_kept ? kept_[key] : passing;
  if (!array || array->size() < floats) array = engine_.allocate_raw(floats);
  return {array.get(), std::async(room > 0 ? std::launch::async : std::launch::deferred,
                                  [this, &dataset, key, staging = staging_for(dataset.box),
                                   pixels = array.get()] { read(dataset, key, staging, *pixels); })};
}

// An equal part for each thread.
std::span<float> ImageFeed::staging_for(const Box& box) {
  const std::size_t wanted = std::min(floats_at_once, engine_.appetite().chunk_floats / engine_.threads());
  const std::size_t floats = std::max(wanted, box.pixels()) * engine_.threads();
  if (auto* gpu = dynamic_cast<GpuEngine*>(&engine_)) return gpu->staging(floats);
  staging_.resize(floats);
  return staging_;
}

void ImageFeed::read(const Dataset& dataset, const Key& key, std::span<float> staging, Array& pixels) {
  const Box& box = dataset.box;
  const int count = static_cast<int>(key.size());
  const std::size_t room = staging.size() / engine_.threads();
  const int in_turn = static_cast<int>(room / box.pixels()) * engine_.threads();
  const int wanted = (count + in_turn - 1) / in_turn * engine_.threads();  // As many for each thread.
  const std::vector<Range> parts = split({0, count}, (count + wanted - 1) / wanted);
  parallel_for(engine_.threads(), static_cast<int>(parts.size()), [&](int part, int thread) {
    const std::span<float> buffer = staging.subspan(thread * room, parts[part].size() * box.pixels());
    std::shared_ptr<const ImageStack> stack;
    for (int i = parts[part].first; i < parts[part].end; ++i) {
      const auto [number, image] = key[i];
      const std::string& name = dataset.stacks[number].name;
      if (!stack || number != key[i - 1].first) stack = open_mrc(inputs_, name).stack;
      const std::span<float> own = buffer.subspan((i - parts[part].first) * box.pixels(), box.pixels());
      stack->read({image, image + 1}, {0, box.size}, own);
      if (!is_sound(own)) {
        throw bad_input(
            "image {} of {} holds NaN, infinity or values beyond 10¹²: leave it out, or extract it again",
            image + 1, name);
      }
      if (background_ == Background::removed) remove_background(own, box.size);
    }
    pixels.write_aside(parts[part].first * box.pixels(), buffer);
  });
}

}  // namespace traygrid::cryoem
