// A map gives points. The steps to a crystal's nearest neighbours in two directions span its face, in rings,
// blocks and panels alike.
#include <algorithm>
#include <span>

#include "kernels/pet/scan/crystals.hpp"

namespace traygrid::pet {
namespace {

constexpr std::size_t neighbour_count = 8;
constexpr int most_tried = 1024;  // It bounds the time that a senseless map takes.
constexpr float least_step_mm = 0.01F;
constexpr Vector z_direction{0, 0, 1};

float cosine(const Vector& a, const Vector& b) { return std::abs(dot(a, b)) / (length(a) * length(b)); }

// Makes a k-d tree: the middle crystal parts the others along one axis, and so on along the next.
void make_tree(std::span<Crystal> crystals, int axis) {
  if (crystals.size() < 2) return;
  const std::size_t middle = crystals.size() / 2;
  std::ranges::nth_element(crystals, crystals.begin() + std::ssize(crystals) / 2, {},
                           [&](const Crystal& crystal) { return crystal.position[axis]; });
  make_tree(crystals.first(middle), (axis + 1) % 3);
  make_tree(crystals.subspan(middle + 1), (axis + 1) % 3);
}

// The shortest steps from one crystal to others of its layer, in ascending order.
class Steps {
 public:
  Steps(const Crystal& from, std::span<const Crystal> tree) : from_(from) { search(tree, 0); }

  Vector face() const {
    if (steps_.empty()) return {};
    const Vector one = centred(steps_.front());
    const auto other = std::ranges::find_if(steps_, [&](const Vector& step) { return is_across(step, one); });
    return cross(one, other != steps_.end() ? centred(*other) : guess_across(one));
  }

  float pitch() const { return steps_.empty() ? 0 : length(steps_.front()); }

 private:
  void search(std::span<const Crystal> tree, int axis) {
    if (tree.empty() || ++tried_ > most_tried) return;
    const Crystal& middle = tree[tree.size() / 2];
    const auto below = tree.first(tree.size() / 2);
    const auto above = tree.subspan(tree.size() / 2 + 1);
    const float gap = from_.position[axis] - middle.position[axis];
    search(gap < 0 ? below : above, (axis + 1) % 3);
    try_step(middle);
    if (std::abs(gap) < reach_) search(gap < 0 ? above : below, (axis + 1) % 3);
  }

  void try_step(const Crystal& to) {
    const Vector step = to.position - from_.position;
    if (dot(step, step) >= reach_ * reach_ || !is_beside(to, step)) return;
    steps_.insert(std::ranges::upper_bound(steps_, length(step), {}, length), step);
    if (steps_.size() > neighbour_count) steps_.pop_back();
    if (steps_.size() == neighbour_count) reach_ = length(steps_.back());
  }

  static bool is_across(const Vector& step, const Vector& other) { return cosine(step, other) < 0.6F; }

  bool is_beside(const Crystal& to, const Vector& step) const {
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
  float reach_ = 4 * farthest_mm;
  int tried_ = 0;
};

}  // namespace

float measure_faces(std::vector<Crystal>& crystals) {
  std::vector<Crystal> tree = crystals;
  make_tree(tree, 0);
  std::vector<float> pitches;
  for (Crystal& crystal : crystals) {
    const Steps steps(crystal, tree);
    pitches.push_back(steps.pitch());
    crystal.face = steps.face();
  }
  const auto median = pitches.begin() + std::ssize(pitches) / 2;
  std::ranges::nth_element(pitches, median);
  return *median;
}

}  // namespace traygrid::pet
