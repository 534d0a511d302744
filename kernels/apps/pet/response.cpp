#include "kernels/apps/pet/response.hpp"

#include <numbers>

namespace traygrid::pet {

Response::Response(const Setup& setup, std::span<const Crystal> crystals, std::span<const float> attenuation)
    : setup_(setup),
      crystals_(crystals),
      attenuation_(attenuation),
      treats_pairs_alike_(setup.pairing == Pairing{} && !setup.corrects_randoms() &&
                          std::ranges::none_of(crystals, &Crystal::is_dead)) {
  if (!treats_pairs_alike_ && setup.events.format == EventLayout::Format::text) tree_.emplace(crystals);
}

std::optional<Ray> Response::trace_pair(Pair pair) const {
  const Crystal& one = crystals_[pair[0]];
  const Crystal& other = crystals_[pair[1]];
  if (!treats_pairs_alike_ && !setup_.pairing.allows(one, other)) return std::nullopt;
  std::optional<Ray> ray = trace({one.position, other.position}, setup_.grid);
  if (ray) ray->weight = static_cast<float>(weight(one, other));
  return ray;
}

std::optional<Ray> Response::trace_event(const Event& event, const Frame& frame) const {
  const Flight& flight = setup_.flight;
  std::optional<Ray> ray =
      flight.is_used() ? trace(event.line, setup_.grid, {flight.mm_per_ps * event.flight_ps, flight.sigma_mm})
                       : trace(event.line, setup_.grid);
  if (!ray || treats_pairs_alike_) return ray;
  const Pair pair = tree_ ? tree_->nearest(event.line) : event.crystals;
  const Crystal& one = crystals_[pair[0]];
  const Crystal& other = crystals_[pair[1]];
  if (!setup_.pairing.allows(one, other)) return std::nullopt;
  if (setup_.corrects_randoms()) {
    const double randoms = setup_.events.has_randoms() ? event.randoms : setup_.randoms.between(one, other);
    ray->set_background(frame.randoms_share * flight.randoms_share() * randoms / weight(one, other));
  }
  return ray;
}

double Response::passing(const Line& line) const {
  return attenuation_.empty() ? 1 : transmission(setup_.attenuation, attenuation_, line);
}

double Response::weight(const Crystal& one, const Crystal& other) const {
  const Vector path = other.position - one.position;
  const double square = dot(path, path);
  const double lines = std::abs(dot(one.face, path) * dot(other.face, path)) / (square * square);
  const auto [width, height, depth] = setup_.grid.voxel_mm;
  return passing({one.position, other.position}) * one.efficiency * other.efficiency * lines /
         (2 * std::numbers::pi * width * height * depth);
}

}  // namespace traygrid::pet
