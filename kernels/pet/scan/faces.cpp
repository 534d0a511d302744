// A map gives points. The steps to a crystal's nearest neighbours in two directions span its face, in rings,
// blocks and panels alike.
#include <algorithm>
#include <span>

#include "kernels/pet/scan/crystals.hpp"

namespace traygrid::pet {
namespace {

constexpr std::size_t neighbour_count = 8;
constexpr std::size_t most_tried = 4096;  // On either side. It bounds the time that a senseless map takes.
constexpr float least_step_mm = 0.01F;
constexpr Vector sweep_direction{0.48F, 0.6F, 0.64F};  // Along no scanner's rows.
constexpr Vector z_direction{0, 0, 1};

float cosine(const Vector& a, const Vector& b) { return std::abs(dot(a, b)) / (length(a) * length(b)); }
float depth(const Crystal& crystal) { return dot(crystal.position, sweep_direction); }

// The shortest steps from one crystal to others of its layer, in ascending order.
class Steps {
 public:
  explicit Steps(const Crystal& from) : from_(from) {}

  // False once the sweep has gone farther than any step that could count.
  bool try_step(const Crystal& to) {
    const Vector step = to.position - from_.position;
    if (std::abs(dot(step, sweep_direction)) > reach_) return false;
    if (dot(step, step) >= reach_ * reach_ || !is_beside(to, step)) return true;
    steps_.insert(std::ranges::upper_bound(steps_, length(step), {}, length), step);
    if (steps_.size() > neighbour_count) steps_.pop_back();
    if (steps_.size() == neighbour_count) reach_ = length(steps_.back());
    return true;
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
};

Steps steps_from(const Crystal& crystal, std::span<const Crystal> swept) {
  const std::size_t middle = std::ranges::lower_bound(swept, depth(crystal), {}, depth) - swept.begin();
  Steps steps(crystal);
  bool goes_up = true;
  bool goes_down = true;
  for (std::size_t away = 0; away < most_tried && (goes_up || goes_down); ++away) {
    goes_up = goes_up && middle + away < swept.size() && steps.try_step(swept[middle + away]);
    goes_down = goes_down && away < middle && steps.try_step(swept[middle - away - 1]);
  }
  return steps;
}

}  // namespace

float measure_faces(std::vector<Crystal>& crystals) {
  std::vector<Crystal> swept = crystals;
  std::ranges::sort(swept, {}, depth);
  std::vector<float> pitches;
  for (Crystal& crystal : crystals) {
    const Steps steps = steps_from(crystal, swept);
    pitches.push_back(steps.pitch());
    crystal.face = steps.face();
  }
  const auto median = pitches.begin() + std::ssize(pitches) / 2;
  std::ranges::nth_element(pitches, median);
  return *median;
}

}  // namespace traygrid::pet
