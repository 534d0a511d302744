#include "kernels/apps/cryoem/likelihood/half_maps.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/apps/cryoem/maps/resampling.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double envelope_shells = 7.5;
constexpr float envelope_share = 0.12F;
constexpr double solvent_shells = 3;  // The CTF hardly passes these, so the solvent is not flat in them.

// The share of a shell that is signal: in one half if `halves` is 1, and in their mean if it is 2. It is 0
// from where the correlation first fails, past the resolution.
Shells signal_shares(const Shells& fsc, float halves) {
  Shells shares(fsc.size());
  const double resolved = resolved_radius(fsc);
  float least = 1;
  for (int shell = 0; shell < std::ssize(fsc); ++shell) {
    const float own = shell == 0 ? 1 : std::max(fsc[shell], 0.0F);
    least = shell > resolved ? std::min(least, own) : own;
    shares[shell] = halves * least / (1 + (halves - 1) * least);
  }
  return shares;
}

Shells mean_gains(const Shells& fsc) {
  Shells gains = signal_shares(fsc, 2);
  for (float& gain : gains) gain /= 2;
  return gains;
}

Spectrum blend(Spectrum own, const Spectrum& other, const Shells& own_gains, const Shells& other_gains) {
  own.add(other, own_gains, other_gains);
  return own;
}

// The share of each shell that the solvent keeps. Where the halves agree well, what it holds is no noise.
Shells solvent_shares(const Shells& fsc, int box) {
  Shells shares = signal_shares(fsc, 1);
  std::ranges::transform(shares, low_pass(box, solvent_shells), shares.begin(),
                         [](float signal, float coarse) { return std::max(signal * signal, coarse); });
  return shares;
}

std::array<Spectrum, 2> flatten(Engine& engine, const std::array<Spectrum, 2>& halves,
                                const Shells& in_solvent) {
  const int box = halves[0].box();
  const Shells ones(box / 2 + 1, 1);
  Shells rest = in_solvent;
  for (float& gain : rest) gain = 1 - gain;
  const Map envelope =
      envelope_of(engine, blend(halves[0], halves[1], ones, ones), envelope_shells, envelope_share);
  const auto flat = [&](const Spectrum& half) {
    Map detail = Spectrum(half).filtered(rest).pixels(engine);
    std::ranges::transform(detail, envelope, detail.begin(), std::multiplies());
    return blend(Spectrum::of_map(engine, detail, box), half, ones, in_solvent);
  };
  return {flat(halves[0]), flat(halves[1])};
}

}  // namespace

Map envelope_of(Engine& engine, Spectrum map, double width, float dense_share) {
  const Shells gains = gaussian_pass(map.box(), width);
  Map envelope = std::move(map).filtered(gains).pixels(engine);
  const auto [least, most] = std::ranges::minmax(envelope);
  const float level = dense_share * (most >= -least ? most : least);
  for (float& voxel : envelope) voxel = level == 0 ? 1 : std::clamp(voxel / level, 0.0F, 1.0F);
  return envelope;
}

HalfMaps::HalfMaps(Engine& engine, const std::array<Map, 2>& halves, int box)
    : whole_{Spectrum::of_map(engine, halves[0], box), Spectrum::of_map(engine, halves[1], box)},
      whole_fsc_(shell_correlation(whole_[0], whole_[1])),
      flattened_(flatten(engine, whole_, solvent_shares(whole_fsc_, box))),
      fsc_(shell_correlation(flattened_[0], flattened_[1])) {}

// A flattened half is a share of the whole one, and the rest of it within the envelope. So these two can be
// mixed to give the solvent one gain and the envelope another.
Spectrum HalfMaps::map() const {
  const Shells in_solvent = solvent_shares(whole_fsc_, whole_[0].box());
  Shells of_whole = mean_gains(whole_fsc_);
  Shells of_flattened = mean_gains(fsc_);
  for (std::size_t shell = 0; shell < of_whole.size(); ++shell) {
    const float more = std::max(of_flattened[shell] - of_whole[shell], 0.0F);
    of_flattened[shell] = more > 0 ? more / std::max(1 - in_solvent[shell], 2 * more) : 0;
    of_whole[shell] -= of_flattened[shell] * in_solvent[shell];
  }
  const Shells ones(of_whole.size(), 1);
  return blend(blend(whole_[0], whole_[1], of_whole, of_whole),
               blend(flattened_[0], flattened_[1], of_flattened, of_flattened), ones, ones);
}

Spectrum HalfMaps::reference() const { return reference(0, largest_box); }

Spectrum HalfMaps::reference(int half, int joined) const {
  const Shells each = mean_gains(fsc_);
  Shells own = signal_shares(fsc_, 1);
  Shells other(own.size());
  for (int shell = 0; shell <= joined && shell < std::ssize(own); ++shell)
    own[shell] = other[shell] = each[shell];
  return blend(flattened_.at(half), flattened_.at(1 - half), own, other);
}

Map confined(Map map, int box, double particle_radius, const Map& mask) {
  constexpr double edge_pixels = 3;
  keep_sphere(map, box, std::min<double>(particle_radius * box + edge_pixels, Box{box}.nyquist()));
  if (mask.empty()) return map;
  const Box own{static_cast<int>(std::lround(std::cbrt(mask.size())))};
  std::ranges::transform(map, own.size == box ? mask : resample(mask, 3, own, own.resized(box)), map.begin(),
                         [](float voxel, float share) { return voxel * std::clamp(share, 0.0F, 1.0F); });
  return map;
}

// It lies within the box's sphere already.
Reference confined_reference(Engine& engine, const Spectrum& map, int radius, double particle_radius,
                             const Map& mask) {
  if (mask.empty() && 2 * particle_radius >= 1) return {radius, map.is_solid(), map.rounded(radius)};
  return Reference::of(engine, confined(map.pixels(engine), map.box(), particle_radius, mask), map.box(),
                       radius);
}

}  // namespace traygrid::cryoem
