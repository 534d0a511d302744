#include "kernels/apps/pet/stages.hpp"

#include "kernels/apps/pet/sensitivity.hpp"
#include "kernels/kit/built_in.hpp"

namespace traygrid::pet {
namespace {

// A device keeps this from pack to pack, and with it the events.
struct Workshop {
  Workshop(const tg::Pack& pack, const tg::Shared<Scanner>& shared)
      : scanner(pack.load(shared)),
        response(scanner.setup, scanner.crystals, scanner.attenuation),
        engine(make_engine(scanner.setup.grid, device_of(pack))),
        reconstruction(*engine, response, {pack.inputs(), pack.option("events"), scanner.crystals},
                       pack.threads()) {}

  static Workshop& of(tg::Pack& pack, const tg::Shared<Scanner>& scanner) {
    return pack.kept([&] { return Workshop(pack, scanner); });
  }

  // The events that are kept may be those of another frame, or another cut.
  Reconstruction& start_from(const Frame& frame, const Image& image, int present_cuts) {
    reconstruction.set_frame(frame);
    if (std::exchange(cuts, present_cuts) != present_cuts) reconstruction.forget_events();
    reconstruction.set_image(image);
    return reconstruction;
  }

  Scanner scanner;
  Response response;
  std::unique_ptr<Engine> engine;
  Reconstruction reconstruction;
  int cuts = 0;  // It is 0 for all events together.
};

}  // namespace

// Rounding may decide whether a line that grazes the field of view is used.
bool Tallies::agree(const Tallies& one, const Tallies& other) {
  return std::ranges::equal(one.all, other.all, [](const Tally& ours, const Tally& theirs) {
    const double grazing = std::abs(ours.fit.rays - theirs.fit.rays);
    const double slack = tolerance * ours.fit.rays - grazing * std::log(least_integral);
    return ours.prompts == theirs.prompts && ours.delayed == theirs.delayed &&
           grazing <= tolerance * ours.fit.rays && std::abs(ours.randoms - theirs.randoms) <= slack &&
           std::abs(ours.fit.log_integrals - theirs.fit.log_integrals) <= slack;
  });
}

SumPairs::Result SumPairs::compute(tg::Pack& pack) const {
  const Workshop& shop = Workshop::of(pack, scanner);
  Image sum;
  for (const Records part : samples)
    tg::add(sum, sum_sensitivity(*shop.engine, shop.response, part, pack.threads()));
  return {std::move(sum)};
}

Iterate::Result Iterate::compute(tg::Pack& pack) const {
  Workshop& shop = Workshop::of(pack, scanner);
  const Setup& setup = shop.scanner.setup;
  const Image chances = pack.load(sensitivity);
  Reconstruction& reconstruction =
      shop.start_from(frame, image ? pack.load(image) : first_image(chances, frame), 0);
  reconstruction.set_sensitivity(chances);
  std::vector<Tally> tallies(iterations + (is_last ? 1 : 0));
  for (int i = 0; i < std::ssize(tallies); ++i) {
    // Without randoms the image accounts for every ray, and so need not leave the device.
    const double trues = setup.corrects_randoms() ? expected_counts(reconstruction.image(), chances) : 0;
    tallies[i] = i < iterations ? reconstruction.iterate() : reconstruction.measure({frame.records});
    if (setup.corrects_randoms()) tallies[i].randoms = tallies[i].fit.rays - trues;
  }
  return {reconstruction.image(), {tallies}};
}

Expect::Result Expect::compute(tg::Pack& pack) const {
  Reconstruction& reconstruction = Workshop::of(pack, scanner).start_from(frame, pack.load(image), cuts);
  if (!subset) return {{}, {{Tally(), reconstruction.measure(stretches)}}};
  const Tally own = reconstruction.expect(stretches, *subset);
  Result result{reconstruction.counts(), {{own, Tally()}}};
  if (subset == 0) (result.tallies.all[1] = reconstruction.measure(stretches, 1)) += own;
  return result;
}

// Each voxel becomes a mean of those around it that are in the field of view, so its edges do not fade.
Filter::Result Filter::compute(tg::Pack& pack) const {
  const Workshop& shop = Workshop::of(pack, scanner);
  const Blur blur(shop.scanner.setup.grid, shop.scanner.setup.display.filter_mm);
  const auto blurred = [&](const Image& sharp) {
    shop.engine->write(Volume::image, sharp);
    blur.apply(*shop.engine, Volume::image, Volume::blurred);
    return shop.engine->read(Volume::blurred);
  };
  Image is_seen = pack.load(image);
  Image smooth = blurred(is_seen);
  for (float& voxel : is_seen) voxel = voxel > 0 ? 1 : 0;
  const Image weights = blurred(is_seen);
  for (std::size_t i = 0; i < smooth.size(); ++i) smooth[i] = is_seen[i] > 0 ? smooth[i] / weights[i] : 0;
  return {std::move(smooth)};
}

}  // namespace traygrid::pet
