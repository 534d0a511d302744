// Highway compiles this file once for each instruction set.
#include "kernels/apps/md/shared/search.hpp"

#include <bit>
#include <numeric>
#include <utility>

#include "kernels/formats/molecules/selection.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/md/shared/search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, Search::padding>;
using Integers = hn::RebindToSigned<Floats>;

// These are the neighbours that may be near some centres. Their stretches are short, and are packed once
// so that they fill whole vectors for each centre.
class Candidates {
 public:
  explicit Candidates(const Search& search) : search_(search) { grow(); }

  void collect(const Position& low, const Position& high) {
    size_ = 0;
    search_.neighbours.for_each_stretch(low, high, [&](std::span<const Neighbour> stretch) HWY_ATTR {
      add(stretch.data() - search_.neighbours.all().data(), stretch.size());
    });
    hn::StoreU(hn::Set(Integers(), -1), Integers(), &partners_[size_]);  // No centre wants these.
  }

  std::size_t size() const { return size_; }

  // Writes the places of those that are near, and says how many they are. It may write `Search::padding`
  // more.
  int keep_near(const Neighbour& centre, int self, int* kept) const {
    const Floats floats;
    const Integers integers;
    const float reach = search_.neighbours.boxes().reach;
    const auto limit = hn::Set(floats, reach * reach);
    const auto centre_x = hn::Set(floats, centre.x);
    const auto centre_y = hn::Set(floats, centre.y);
    const auto centre_z = hn::Set(floats, centre.z);
    const auto last_unwanted = hn::Set(integers, centre.atom);
    std::size_t count = 0;
    for (std::size_t i = 0; i < size_; i += hn::Lanes(floats)) {
      const auto x = hn::Sub(hn::LoadU(floats, &xs_[i]), centre_x);
      const auto y = hn::Sub(hn::LoadU(floats, &ys_[i]), centre_y);
      const auto z = hn::Sub(hn::LoadU(floats, &zs_[i]), centre_z);
      const auto is_near = hn::Le(hn::MulAdd(x, x, hn::MulAdd(y, y, hn::Mul(z, z))), limit);
      const auto partner = hn::LoadU(integers, &partners_[i]);
      const auto is_wanted =
          hn::AndNot(hn::Eq(partner, hn::Set(integers, self)), hn::Gt(partner, last_unwanted));
      const auto is_kept = hn::And(is_wanted, hn::RebindMask(integers, is_near));
      hn::StoreU(hn::Compress(hn::LoadU(integers, &places_[i]), is_kept), integers, kept + count);
      count += hn::CountTrue(integers, is_kept);
    }
    return static_cast<int>(count);
  }

 private:
  void add(std::size_t first, std::size_t count) {
    const hn::CappedTag<float, Search::padding / 2> floats;  // Most stretches are no longer.
    const hn::RebindToSigned<decltype(floats)> integers;
    const std::size_t start = std::exchange(size_, size_ + count);
    if (size_ + Search::padding > xs_.size()) grow();
    const auto steps = hn::Iota(integers, 0);
    std::size_t i = 0;
    do {  // An empty stretch takes a turn too, which costs less than a branch that cannot be foreseen.
      hn::StoreU(hn::LoadU(floats, &search_.xs[first + i]), floats, &xs_[start + i]);
      hn::StoreU(hn::LoadU(floats, &search_.ys[first + i]), floats, &ys_[start + i]);
      hn::StoreU(hn::LoadU(floats, &search_.zs[first + i]), floats, &zs_[start + i]);
      hn::StoreU(hn::LoadU(integers, &search_.partners[first + i]), integers, &partners_[start + i]);
      hn::StoreU(hn::Add(steps, hn::Set(integers, static_cast<int>(first + i))), integers,
                 &places_[start + i]);
      i += hn::Lanes(floats);
    } while (i < count);
  }

  HWY_NOINLINE void grow() {
    const std::size_t room = 2 * size_ + 16 * Search::padding;
    for (std::vector<float>* column : {&xs_, &ys_, &zs_}) column->resize(room);
    for (std::vector<int>* column : {&partners_, &places_}) column->resize(room);
  }

  const Search& search_;
  std::size_t size_ = 0;
  std::vector<float> xs_, ys_, zs_;
  std::vector<int> partners_, places_;
};

// In the `order` of the centres, those of one block follow each other.
HWY_FLATTEN Found find_near(const Search& search, std::span<const Neighbour> centres,
                            std::span<const int> selves, std::span<const int> order,
                            std::span<const std::uint64_t> blocks) {
  Found found{.ranges = std::vector<Found::Range>(centres.size())};
  Candidates candidates(search);
  int count = 0;
  while (!order.empty()) {
    Position low{HUGE_VALF, HUGE_VALF, HUGE_VALF};
    Position high{-HUGE_VALF, -HUGE_VALF, -HUGE_VALF};
    std::size_t size = 0;
    for (; size < order.size() && blocks[order[size]] == blocks[order[0]]; ++size) {
      const auto [x, y, z, last_unwanted] = centres[order[size]];
      low = {std::min(low[0], x), std::min(low[1], y), std::min(low[2], z)};
      high = {std::max(high[0], x), std::max(high[1], y), std::max(high[2], z)};
    }
    candidates.collect(low, high);
    for (const int centre : order.first(size)) {
      const std::size_t room = count + candidates.size() + Search::padding;
      if (found.places.size() < room) found.places.resize(2 * room);
      const int begin = count;
      count +=
          candidates.keep_near(centres[centre], selves.empty() ? -1 : selves[centre], &found.places[begin]);
      found.ranges[centre] = {begin, count};
    }
    order = order.subspan(size);
  }
  return found;
}

}  // namespace traygrid::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md {

HWY_EXPORT(find_near);

namespace {

Neighbours sort_partners(const std::vector<Position>& positions, const Lattice& lattice, double reach) {
  std::vector<int> places(positions.size());
  std::iota(places.begin(), places.end(), 0);
  return {positions, places, lattice, reach};
}

}  // namespace

Search::Search(const std::vector<Position>& positions, std::span<const int> centre_atoms,
               std::span<const int> partner_atoms, const Lattice& lattice, double reach)
    : neighbours(sort_partners(gather(positions, partner_atoms), lattice, reach)),
      xs(neighbours.all().size() + padding),
      ys(xs.size()),
      zs(xs.size()),
      partners(xs.size()) {
  centres.resize(centre_atoms.size());
  std::ranges::transform(centre_atoms, centres.begin(), [&](int atom) -> Neighbour {
    const auto [x, y, z] = to_position(lattice.wrapped(to_vector(positions[atom])));
    return {x, y, z, -1};
  });
  for (std::size_t i = 0; const Neighbour& each : neighbours.all()) {
    xs[i] = each.x;
    ys[i] = each.y;
    zs[i] = each.z;
    partners[i++] = each.atom;
  }
}

// Centres that lie in one block share their candidates. A block is a box, or eight if boxes hold few atoms.
// The centres are sorted by the low bits of their blocks' coordinates, which tell most blocks apart.
Found Search::find(std::span<const Neighbour> some, std::span<const int> selves) const {
  constexpr int bits_an_axis = 21;
  const Boxes& boxes = neighbours.boxes();
  const float scale =
      neighbours.all().size() < 2 * neighbours.starts().size() ? boxes.scale / 2 : boxes.scale;
  const auto step_along = [&](const BoxAxis& axis, float coordinate) -> std::uint64_t {
    return static_cast<int>(std::clamp((coordinate - axis.low) * scale, -1e6F, 1e6F)) &
           ((1 << bits_an_axis) - 1);
  };
  const int bits = (static_cast<int>(std::bit_width(some.size())) + 1) / 3;
  const std::uint64_t mask = (1U << bits) - 1;
  std::vector<std::uint64_t> blocks(some.size());
  std::vector<int> bins(some.size());
  std::vector<int> ends(std::size_t{1} << 3 * bits);
  for (std::size_t i = 0; i < some.size(); ++i) {
    const std::uint64_t x = step_along(boxes.x, some[i].x);
    const std::uint64_t y = step_along(boxes.y, some[i].y);
    const std::uint64_t z = step_along(boxes.z, some[i].z);
    blocks[i] = (z << bits_an_axis | y) << bits_an_axis | x;
    bins[i] = static_cast<int>(((z & mask) << bits | (y & mask)) << bits | (x & mask));
    ++ends[bins[i]];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<int> order(some.size());
  for (int i = 0; i < std::ssize(some); ++i) order[--ends[bins[i]]] = i;
  return HWY_DYNAMIC_DISPATCH(find_near)(*this, some, selves, order, blocks);
}

}  // namespace traygrid::md
#endif
