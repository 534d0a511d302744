#include "kernels/apps/cryoem/workshop.hpp"

#include <algorithm>
#include <utility>

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/maps/spectrum.hpp"
#include "kernels/kit/built_in.hpp"

namespace traygrid::cryoem {

Workshop& Workshop::of(tg::Pack& pack, const Box& box) {
  struct Kept {
    int box = 0;
    std::optional<Workshop> shop;
  };
  Kept& kept = pack.kept([] { return Kept(); });
  if (std::exchange(kept.box, box.size) != box.size) kept.shop.reset();
  return kept.shop ? *kept.shop : kept.shop.emplace(make_engine(device_of(pack), box.size), pack.inputs());
}

void Workshop::for_each_chunk(const Dataset& dataset, std::span<Particle> particles, int radius,
                              const Visit& visit, std::size_t least_floats) {
  images_.lattice = Lattice::plain(dataset.box.size, radius, false);
  const auto transform = [&](std::span<Particle> chunk, const Array& pixels) {
    transforms_.forward(pixels, static_cast<int>(chunk.size()), images_);
    visit(chunk, pixels, images_);
  };
  feed_.for_each_chunk(dataset, particles, transform, least_floats);
}

double Workshop::add_images(const Dataset& dataset, std::span<Particle> particles, int radius,
                            const Points& points, const std::vector<Rotation>& symmetry, const Spectra* model,
                            Spectra& sums) {
  double power = 0;
  const auto add = [&](std::span<Particle> chunk, const Array& /*pixels*/, const Spectra& images) {
    power += engine_->back_project(model, images, shots_of(chunk, sums.lattice, symmetry), points, sums);
  };
  for_each_chunk(dataset, particles, radius, add,
                 std::min(engine_->sizes().summed_floats, sums.lattice.points(1) / 2));
  return power;
}

// The floor keeps shells that a filter has emptied from counting most.
Shells whitening_weights(const Dataset& dataset, const Files& inputs) {
  constexpr std::size_t sampled_images = 200;
  constexpr double floor_share = 0.003;
  std::vector<Particle> sample = sample_of(dataset.particles, sampled_images);
  std::vector<double> power(dataset.box.nyquist() + 1);
  Workshop shop(make_cpu_engine(1), inputs);
  shop.feed().for_each_chunk(dataset, sample, [&](std::span<Particle> chunk, const Array& pixels) {
    const auto spectrum =
        Spectrum::of_images(shop.engine(), pixels, static_cast<int>(chunk.size()), dataset.box.size);
    const double share = static_cast<double>(chunk.size()) / static_cast<double>(sample.size());
    std::ranges::transform(power, spectrum.cross_power(spectrum), power.begin(),
                           [&](double sum, double more) { return sum + share * more; });
  });
  const double floor = floor_share * *std::max_element(power.begin() + 1, power.end());
  if (floor == 0)
    throw bad_input("the images are blank, those of {} for one", dataset.stacks[sample[0].stack].name);
  Shells weights{0};
  for (const double shell : std::span(power).subspan(1))
    weights.push_back(static_cast<float>(1 / (shell + floor)));
  return weights;
}

}  // namespace traygrid::cryoem
