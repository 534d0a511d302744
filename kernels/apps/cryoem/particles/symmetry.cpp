#include "kernels/apps/cryoem/particles/symmetry.hpp"

#include <charconv>
#include <cmath>
#include <numbers>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace traygrid::cryoem {
namespace {

using std::numbers::phi;

constexpr int highest_order = 100;
constexpr Vector3 x_axis{1, 0, 0};
constexpr Vector3 z_axis{0, 0, 1};

Rotation fold(int order, Vector3 axis) {
  const double scale = 2 * std::numbers::pi / order / std::sqrt(dot(axis, axis));
  for (double& part : axis) part *= scale;
  return Rotation::about(axis);
}

// Of Cn and Dn; 0 if `digits` is none that we take.
int order_of(std::string_view digits) {
  int order = 0;
  const char* end = digits.data() + digits.size();
  return std::from_chars(digits.data(), end, order).ptr == end && order > 0 && order <= highest_order ? order
                                                                                                      : 0;
}

std::vector<Rotation> generators_of(std::string_view typed) {
  const std::string name = lower_case(trim(typed));
  if (name == "t") return {fold(3, z_axis), fold(2, {0, std::numbers::sqrt2, 1})};
  if (name == "o") return {fold(3, {1, 1, 1}), fold(4, z_axis)};
  if (name == "i" || name == "i2") return {fold(2, z_axis), fold(5, {1, 0, phi})};
  if (name == "i1") return {fold(2, x_axis), fold(5, {phi, 0, -1})};
  if (name == "i3") return {fold(2, {-1, 0, phi}), fold(5, z_axis)};
  if (name == "i4") return {fold(2, {1, 0, phi}), fold(5, z_axis)};
  const int order = name.empty() ? 0 : order_of(std::string_view(name).substr(1));
  if (order > 0 && name[0] == 'c') return {fold(order, z_axis)};
  if (order > 0 && name[0] == 'd') return {fold(order, z_axis), fold(2, x_axis)};
  throw bad_input(
      "--symmetry {} is no point group: give Cn or Dn with n up to {}, T, O, or I1 to I4 (I is I2)",
      excerpt(typed), highest_order);
}

}  // namespace

std::vector<Rotation> point_group(std::string_view name) {
  constexpr double same_degrees = 1;
  const std::vector<Rotation> generators = generators_of(name);
  std::vector<Rotation> group(1);
  for (std::size_t next = 0; next < group.size(); ++next) {
    for (const Rotation& generator : generators) {
      const Rotation product = group[next] * generator;
      if (degrees_between(product, {}, group) > same_degrees) group.push_back(product);
    }
  }
  return group;
}

}  // namespace traygrid::cryoem
