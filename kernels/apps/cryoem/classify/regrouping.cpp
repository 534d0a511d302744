#include "kernels/apps/cryoem/classify/regrouping.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/apps/cryoem/likelihood/expectation.hpp"

namespace traygrid::cryoem {
namespace {

using Group = std::vector<int>;

double total_of(const std::vector<double>& values) { return std::reduce(values.begin(), values.end()); }

std::vector<int> in_falling_order(const std::vector<double>& values) {
  std::vector<int> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int index) { return values[index]; });
  return order;
}

double members_of(const Census& census, const Group& group) {
  double members = 0;
  for (const int number : group) members += census.members[number];
  return members;
}

// Of the two groups' summed signals.
double product_of(const Census& census, const Group& one, const Group& other) {
  const std::size_t count = census.members.size();
  double sum = 0;
  for (const int ours : one) {
    for (const int theirs : other) {
      sum += census.members[ours] * census.members[theirs] *
             (census.products[ours * count + theirs] + census.products[theirs * count + ours]);
    }
  }
  return sum;
}

// This is Ward's criterion, for signals of any scale. A group without any signal costs nothing.
double cost_of_joining(const Census& census, const Group& one, const Group& other) {
  const double ours = product_of(census, one, one);
  const double theirs = product_of(census, other, other);
  if (ours <= 0 || theirs <= 0) return 0;
  const double unlikeness = 1 - product_of(census, one, other) / std::sqrt(ours * theirs);
  return unlikeness / (1 / members_of(census, one) + 1 / members_of(census, other));
}

}  // namespace

bool Census::agree(const Census& one, const Census& other) {
  constexpr double tolerance = 0.2;
  if (one.members.size() != other.members.size()) return false;
  double moved = 0;
  for (std::size_t i = 0; i < one.members.size(); ++i) moved += std::abs(one.members[i] - other.members[i]);
  return moved <= tolerance * total_of(one.members) + 1;
}

std::vector<int> Census::living() const {
  constexpr double least_members = 2;
  std::vector<int> numbers = in_falling_order(members);
  std::erase_if(numbers, [&, largest = numbers[0]](int number) {
    return number != largest && members[number] < least_members;
  });
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<float> Census::scores() const {
  double median = 0;
  for (double left = total_of(members) / 2; const int number : in_falling_order(details)) {
    if (left > 0) median = details[number];
    left -= members[number];
  }
  std::vector<float> scores(details.size());
  for (std::size_t i = 0; i < scores.size() && median > 0; ++i)
    scores[i] = static_cast<float>(std::clamp(details[i] / median, 0.0, 1.0));
  return scores;
}

// The row's bits are mixed twice, so that no pattern among the rows survives.
int Regrouping::heir_of(int old, int row) const {
  if (old == junk_class) return keeps_junk ? classes - 1 : junk_class;
  constexpr std::uint32_t odd = 0x9e3779b1;
  std::uint32_t mixed = (row + 1) * odd;
  mixed = (mixed ^ mixed >> 15) * odd;
  return heirs[old][(mixed >> 8) % heirs[old].size()];
}

Regrouping Regrouping::dealing(int classes) {
  return {classes, {in_falling_order(std::vector<double>(classes))}};
}

Regrouping Regrouping::keeping(const Census& census) {
  Regrouping regrouping{static_cast<int>(census.members.size())};
  for (int number = 0; number < regrouping.classes; ++number) regrouping.heirs.push_back({number});
  return regrouping;
}

Regrouping Regrouping::reviving(const Census& census) {
  constexpr double dying_share = 0.2;  // Of the mean class.
  Regrouping regrouping = keeping(census);
  const std::vector<int> order = in_falling_order(census.members);
  const double least = dying_share * total_of(census.members) / regrouping.classes;
  for (std::size_t i = 0; i < order.size() / 2 && census.members[order.rbegin()[static_cast<int>(i)]] < least;
       ++i)
    regrouping.heirs[order[i]].push_back(order[order.size() - 1 - i]);
  return regrouping;
}

Regrouping Regrouping::joining(const Census& census, int classes) {
  std::vector<Group> groups = keeping(census).heirs;
  while (std::ssize(groups) > classes) {
    std::tuple<double, std::ptrdiff_t, std::ptrdiff_t> best{HUGE_VAL, 0, 1};
    for (std::ptrdiff_t second = 1; second < std::ssize(groups); ++second) {
      for (std::ptrdiff_t first = 0; first < second; ++first)
        best = std::min(best, {cost_of_joining(census, groups[first], groups[second]), first, second});
    }
    const auto [cost, first, second] = best;
    std::ranges::copy(groups[second], std::back_inserter(groups[first]));
    groups.erase(groups.begin() + second);
  }
  Regrouping regrouping{classes, std::vector<Group>(census.members.size())};
  for (int number = 0; number < classes; ++number) {
    for (const int old : groups[number]) regrouping.heirs[old] = {number};
  }
  return regrouping;
}

Regrouping Regrouping::ordering(const Census& census, bool keeps_junk) {
  Regrouping regrouping = keeping(census);
  for (int place = 0; const int old : in_falling_order(census.members)) regrouping.heirs[old] = {place++};
  regrouping.keeps_junk = keeps_junk;
  regrouping.classes += keeps_junk ? 1 : 0;
  return regrouping;
}

}  // namespace traygrid::cryoem
