// Highway compiles this file once for each instruction set.
#include "kernels/apps/md/shared/search.hpp"

#include <numeric>

#include "kernels/formats/molecules/selection.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/md/shared/search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Writes the places of those in the stretches that are near, and says how many they are. It may write
// `Search::padding` more.
int keep_near(const Search& search, const Neighbour& centre, std::span<const Found::Range> stretches,
              int* places) {
  const hn::CappedTag<float, Search::padding> floats;
  const hn::RebindToSigned<decltype(floats)> integers;
  const auto lanes = static_cast<int>(hn::Lanes(floats));
  const float reach = search.neighbours.boxes().reach;
  const auto limit = hn::Set(floats, reach * reach);
  const auto centre_x = hn::Set(floats, centre.x);
  const auto centre_y = hn::Set(floats, centre.y);
  const auto centre_z = hn::Set(floats, centre.z);
  const auto last_unwanted = hn::Set(integers, centre.atom);
  const auto steps = hn::Iota(integers, 0);
  const float* const xs = search.xs.data();
  const float* const ys = search.ys.data();
  const float* const zs = search.zs.data();
  const int* const partners = search.partners.data();
  std::size_t count = 0;
  for (const Found::Range stretch : stretches) {
    int first = stretch.begin;
    do {  // An empty stretch takes a turn too, which costs less than a branch that cannot be foreseen.
      const auto x = hn::Sub(hn::LoadU(floats, xs + first), centre_x);
      const auto y = hn::Sub(hn::LoadU(floats, ys + first), centre_y);
      const auto z = hn::Sub(hn::LoadU(floats, zs + first), centre_z);
      const auto is_near = hn::Le(hn::MulAdd(x, x, hn::MulAdd(y, y, hn::Mul(z, z))), limit);
      const auto place = hn::Add(steps, hn::Set(integers, first));
      const auto is_wanted = hn::And(hn::Lt(place, hn::Set(integers, stretch.end)),
                                     hn::Gt(hn::LoadU(integers, partners + first), last_unwanted));
      const auto is_kept = hn::And(is_wanted, hn::RebindMask(integers, is_near));
      hn::StoreU(hn::Compress(place, is_kept), integers, places + count);
      count += hn::CountTrue(integers, is_kept);
      first += lanes;
    } while (first < stretch.end);
  }
  return static_cast<int>(count);
}

}  // namespace traygrid::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md {

HWY_EXPORT(keep_near);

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
  centres.reserve(centre_atoms.size());
  for (const int atom : centre_atoms) {
    const auto [x, y, z] = to_position(lattice.wrapped(to_vector(positions[atom])));
    centres.push_back({x, y, z, -1});
  }
  std::ranges::transform(neighbours.all(), xs.begin(), &Neighbour::x);
  std::ranges::transform(neighbours.all(), ys.begin(), &Neighbour::y);
  std::ranges::transform(neighbours.all(), zs.begin(), &Neighbour::z);
  std::ranges::transform(neighbours.all(), partners.begin(), &Neighbour::atom);
}

Found Search::find(std::span<const Neighbour> some) const {
  Found found;
  found.ranges.reserve(some.size());
  std::vector<Found::Range> stretches;
  int count = 0;
  for (const Neighbour& centre : some) {
    const Position point{centre.x, centre.y, centre.z};
    std::size_t room = count + padding;
    stretches.clear();
    neighbours.for_each_stretch(point, point, [&](std::span<const Neighbour> stretch) {
      const auto begin = static_cast<int>(stretch.data() - neighbours.all().data());
      stretches.push_back({begin, begin + static_cast<int>(stretch.size())});
      room += stretch.size();
    });
    if (found.places.size() < room) found.places.resize(room + room / 2);
    const int begin = count;
    count += HWY_DYNAMIC_DISPATCH(keep_near)(*this, centre, stretches, found.places.data() + begin);
    found.ranges.push_back({begin, count});
  }
  return found;
}

}  // namespace traygrid::md
#endif
