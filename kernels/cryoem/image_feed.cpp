#include "kernels/cryoem/image_feed.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <future>
#include <numeric>

#include "common/base/error.hpp"
#include "kernels/devices/parallel.hpp"
#include "kernels/formats/mrc.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int images_at_once = 16;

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
    for (const auto end : {row.first(margin), row.last(margin)}) sum += std::reduce(end.begin(), end.end());
    count += 2 * margin;
  }
  const auto mean = static_cast<float>(sum / static_cast<double>(count));
  float* pixels = image.data();
#pragma omp simd
  for (std::size_t i = 0; i < box * box; ++i) pixels[i] -= mean;
}

}  // namespace

// A GPU computes on one chunk while the host reads the next.
void ImageFeed::for_each_chunk(const Dataset& dataset, std::span<Particle> particles, const Visit& visit) {
  const std::size_t size =
      std::max<std::size_t>(engine_.appetite().chunk_floats / dataset.box.pixels(), 2 * engine_.threads());
  const auto chunk_at = [&](std::size_t first) {
    return particles.subspan(first).first(std::min(size, particles.size() - first));
  };
  const auto buffer_at = [&](std::size_t first) -> auto& { return buffers_.at(first / size % 2); };
  const auto begin_reading = [&](std::size_t first) {
    if (first >= particles.size() || kept_.contains(key_of(chunk_at(first)))) return std::future<void>();
    return std::async(engine_.appetite().cache_floats > 0 ? std::launch::async : std::launch::deferred,
                      [&, first, key = key_of(chunk_at(first))] { read(dataset, key, buffer_at(first)); });
  };

  std::future<void> reading = begin_reading(0);
  for (std::size_t first = 0; first < particles.size(); first += size) {
    const bool is_kept = !reading.valid();
    if (!is_kept) reading.get();
    reading = begin_reading(first + size);
    Key key = key_of(chunk_at(first));
    visit(chunk_at(first), is_kept ? *kept_.at(key) : send(std::move(key), buffer_at(first)));
  }
}

ImageFeed::Key ImageFeed::key_of(std::span<const Particle> chunk) {
  Key key;
  for (const Particle& particle : chunk) key.emplace_back(particle.stack, particle.image);
  return key;
}

void ImageFeed::read(const Dataset& dataset, const Key& key, std::vector<float>& pixels) const {
  const Box& box = dataset.box;
  const int count = static_cast<int>(key.size());
  const int each = std::clamp(count / engine_.threads(), 1, images_at_once);
  pixels.resize(key.size() * box.pixels());
  parallel_for(engine_.threads(), (count + each - 1) / each, [&](int item, int /*thread*/) {
    std::shared_ptr<const ImageStack> stack;
    for (int i = item * each; i < std::min(count, (item + 1) * each); ++i) {
      const auto [number, image] = key[i];
      const std::string& name = dataset.stacks[number].name;
      if (!stack || number != key[i - 1].first) stack = open_mrc(inputs_, name).stack;
      const std::span<float> own = std::span(pixels).subspan(i * box.pixels(), box.pixels());
      stack->read({image, image + 1}, {0, box.size}, own);
      if (!is_sound(own)) {
        throw bad_input(
            "image {} of {} holds NaN, infinity or values beyond 10¹²: leave it out, or extract it again",
            image + 1, name);
      }
      if (background_ == Background::removed) remove_background(own, box.size);
    }
  });
}

// Rounds go through the images in a circle, so making room for new ones would only ever lose those needed
// next.
const Array& ImageFeed::send(Key key, std::span<const float> pixels) {
  if (kept_floats_ + pixels.size() > engine_.appetite().cache_floats) {
    reserve(engine_, passing_, pixels.size()).write(0, pixels);
    return *passing_;
  }
  kept_floats_ += pixels.size();
  return *(kept_[std::move(key)] = upload(engine_, pixels));
}

}  // namespace traygrid::cryoem
