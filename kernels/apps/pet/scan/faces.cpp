// A map gives points. The steps to a crystal's nearest neighbours in two directions span its face, in rings,
// blocks and panels alike.
#include <algorithm>
#include <set>
#include <span>

#include "kernels/apps/pet/scan/crystal_tree.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::pet {
namespace {

constexpr std::size_t neighbour_count = 8;
constexpr std::size_t most_layers = 64;
constexpr float least_step_mm = 0.01F;
constexpr Vector z_direction{0, 0, 1};

float cosine(const Vector& a, const Vector& b) { return std::abs(dot(a, b)) / (length(a) * length(b)); }

// The shortest steps from one crystal to others of its layer, in ascending order.
class Steps {
 public:
  Steps(const Crystal& from, std::span<const Crystal> crystals, const CrystalTree& tree) : from_(from) {
    const auto admits = [&](std::uint32_t crystal) { return is_beside(crystals[crystal]); };
    for (const auto& neighbour : tree.nearest(from.position, neighbour_count, admits))
      steps_.push_back(crystals[neighbour.crystal].position - from.position);
  }

  Vector face() const {
    if (steps_.empty()) return {};
    const Vector one = centred(steps_.front());
    const auto other = std::ranges::find_if(steps_, [&](const Vector& step) { return is_across(step, one); });
    return cross(one, other != steps_.end() ? centred(*other) : guess_across(one));
  }

  float pitch() const { return steps_.empty() ? 0 : length(steps_.front()); }

 private:
  static bool is_across(const Vector& step, const Vector& other) { return cosine(step, other) < 0.6F; }

  bool is_beside(const Crystal& to) const {
    const Vector step = to.position - from_.position;
    const bool has_normal = from_.face != Vector{};
    return to.address.layer == from_.address.layer && length(step) > least_step_mm &&
           (!has_normal || is_across(step, from_.face));
  }

  // On a curve, the mean of a step and its opposite follows the tangent.
  Vector centred(const Vector& step) const {
    const auto opposite = std::ranges::find_if(
        steps_, [&](const Vector& back) { return length(back + step) < length(step) / 2; });
    return opposite != steps_.end() ? 0.5F * (step - *opposite) : step;
  }

  // The crystals of a lone ring or row are taken to be square, and to look at the z axis.
  Vector guess_across(const Vector& step) const {
    if (is_across(step, z_direction)) return length(step) * z_direction;
    const Vector tangent = cross(z_direction, from_.position);
    return length(step) / std::max(length(tangent), least_step_mm) * tangent;
  }

  const Crystal& from_;
  std::vector<Vector> steps_;
};

// A look-up table does not name its layers. It lists them in turn, each crystal behind one of the last layer.
std::size_t count_layers(std::span<const Crystal> crystals) {
  if (crystals.front().face == Vector{}) {
    std::set<std::int32_t> layers;
    for (const Crystal& crystal : crystals) layers.insert(crystal.address.layer);
    return layers.size();
  }
  const auto is_behind = [](const Crystal& back, const Crystal& front) {
    return length(back.face - front.face) < 0.01F &&
           cosine(back.position - front.position, front.face) > 0.99F &&
           length(back.position - front.position) < deepest_crystal_mm / 2;
  };
  for (std::size_t layers = std::min(most_layers, crystals.size()); layers > 1; --layers) {
    const std::size_t each = crystals.size() / layers;
    if (crystals.size() % layers == 0 &&
        std::ranges::equal(crystals.subspan(each), crystals.first(crystals.size() - each), is_behind))
      return layers;
  }
  return 1;
}

void number_rings(std::vector<Crystal>& crystals, float pitch_mm) {
  std::vector<Crystal*> by_height;
  by_height.reserve(crystals.size());
  for (Crystal& crystal : crystals) by_height.push_back(&crystal);
  std::ranges::sort(by_height, {}, [](const Crystal* crystal) { return crystal->position[2]; });
  int ring = 0;
  float floor_mm = by_height.front()->position[2];
  for (Crystal* crystal : by_height) {
    if (crystal->position[2] > floor_mm + pitch_mm / 4) {
      floor_mm = crystal->position[2];
      ++ring;
    }
    crystal->ring = ring;
  }
}

}  // namespace

float measure_faces(std::vector<Crystal>& crystals) {
  const CrystalTree tree(crystals);
  const auto layers = static_cast<float>(count_layers(crystals));
  std::vector<float> pitches;
  for (Crystal& crystal : crystals) {
    const Steps steps(crystal, crystals, tree);
    pitches.push_back(steps.pitch());
    crystal.face = steps.face();
    crystal.efficiency = 1 / layers;
  }
  const float pitch_mm = median(std::move(pitches));
  number_rings(crystals, pitch_mm);
  return pitch_mm;
}

}  // namespace traygrid::pet
