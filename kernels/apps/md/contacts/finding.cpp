#include "kernels/apps/md/contacts/finding.hpp"

#include <fmt/format.h>

#include <numbers>

#include "kernels/apps/md/shared/gpu_neighbours.hpp"
#include "kernels/formats/molecules/bonds.hpp"

namespace traygrid::md::contacts {
namespace {

constexpr double doubtful_width = 4e-3;  // In Å. Single precision is better than this up to 30,000 Å.
constexpr double pairs_in_a_slice = 4e5;

auto signed_square(auto number) { return number * std::abs(number); }

// Some centres of one frame are worked on together.
struct Slice {
  std::span<const Neighbour> centres() const { return std::span(search->centres).subspan(first, size); }

  const SearchedFrame* frame = nullptr;
  const Search* search = nullptr;
  std::size_t first = 0;
  std::size_t size = 0;
  Found found{};
  std::vector<Tally> tallies{};
  std::string list{};
};

// The judge would drop a donor that has found itself, but is quicker without.
Found find_on_cpu(const Pairing& pairing, const Slice& slice) {
  if (!pairing.is_of_hydrogen_bonds()) return slice.search->find(slice.centres());
  return slice.search->find(slice.centres(), std::span(pairing.selves).subspan(slice.first, slice.size));
}

class GpuSearch {
 public:
  Found find(tg::Pack& pack, const Slice& slice) {
    if (slice.first == 0) neighbours_.fill(pack, slice.search->neighbours);
    pack.refill(centres_, slice.centres());
    pack.reserve<Found::Range>(ranges_, slice.size);
    Found found{.ranges = std::vector<Found::Range>(slice.size)};
    int taken = 0;
    for (int room = -1; taken > room;) {
      pack.reserve<int>(places_, taken);
      room = static_cast<int>(places_.bytes() / sizeof(int));
      pack.refill(taken_, std::array{0});
      pack.launch("find_partners", tg::Grid::covering(std::ssize(found.ranges)), neighbours_.boxes,
                  neighbours_.starts, neighbours_.neighbours, centres_, static_cast<int>(slice.size), room,
                  taken_, ranges_, places_);
      ranges_.read(found.ranges);
      taken = std::ranges::max(found.ranges, {}, &Found::Range::end).end;
    }
    found.places.resize(taken);
    if (taken > 0) places_.read(found.places);
    return found;
  }

 private:
  GpuNeighbours neighbours_;
  tg::Buffer centres_;
  tg::Buffer taken_;
  tg::Buffer ranges_;
  tg::Buffer places_;
};

// Judges what was found around a slice's centres, and counts what passes.
class Judge {
 public:
  Judge(const Setup& setup, const Pairing& pairing, Slice& slice, bool lists_pairs)
      : setup_(setup), pairing_(pairing), slice_(slice), frame_(*slice.frame), lists_pairs_(lists_pairs) {}

  void run() {
    // In a narrow cell, several images of one atom may be within reach.
    const bool may_repeat = 2 * (pairing_.cutoff + 2 * doubtful_width) >= frame_.lattice.width();
    // In a wide one, the image of an acceptor that is nearest to a donor is also nearest to its hydrogens.
    const bool sifts_by_angle = pairing_.is_of_hydrogen_bonds() &&
                                2 * (pairing_.cutoff + longest_bond_to_hydrogen) < frame_.lattice.width();
    for (std::size_t i = 0; i < slice_.size; ++i) {
      const std::size_t centre = slice_.first + i;
      const int atom = pairing_.centres[centre];
      if (slice_.found.of(i).empty() || (sifts_by_angle && !may_donate(centre, slice_.found.of(i)))) continue;
      std::span<int> close = keep_close(centre, slice_.found.of(i));
      if (may_repeat || lists_pairs_) {
        std::ranges::sort(close);
        close = {close.begin(), std::unique(close.begin(), close.end())};
      }
      if (pairing_.is_of_hydrogen_bonds()) {
        for (const int hydrogen : pairing_.hydrogens[centre]) count_hydrogen_bonds(atom, hydrogen, close);
      } else {
        count_contacts(atom, close);
      }
    }
    close_row();
  }

 private:
  bool has_direction() const { return !setup_.is_one_group || pairing_.is_of_hydrogen_bonds(); }

  Vector gap(int from, int to) const {
    const Vector plain = minus(to_vector(frame_.positions[to]), to_vector(frame_.positions[from]));
    return plus(plain, frame_.lattice.shift_for(plain));
  }

  // Most donors point at no acceptor. This quick look in single precision shows that, and errs only towards a
  // bond.
  bool may_donate(std::size_t centre, std::span<const int> places) const {
    const Neighbour donor = slice_.search->centres[centre];
    const Position& stored = frame_.positions[pairing_.centres[centre]];
    const std::span<const Neighbour> neighbours = slice_.search->neighbours.all();
    const auto most_cosine = static_cast<float>(pairing_.most_cosine);
    float least = 0;
    for (const int hydrogen : pairing_.hydrogens[centre]) {
      const float back_x = stored[0] - frame_.positions[hydrogen][0];
      const float back_y = stored[1] - frame_.positions[hydrogen][1];
      const float back_z = stored[2] - frame_.positions[hydrogen][2];
      const float square = back_x * back_x + back_y * back_y + back_z * back_z;
      if (square > longest_bond_to_hydrogen * longest_bond_to_hydrogen)
        return true;  // A face is between them.
      const float limit = signed_square(most_cosine) * square;
      for (const int place : places) {
        const float x = neighbours[place].x - donor.x + back_x;
        const float y = neighbours[place].y - donor.y + back_y;
        const float z = neighbours[place].z - donor.z + back_z;
        const float along = back_x * x + back_y * y + back_z * z - 3 * static_cast<float>(doubtful_width);
        least = std::min(least, signed_square(along) - limit * (x * x + y * y + z * z));
      }
    }
    return least < 0;
  }

  std::span<int> keep_close(std::size_t centre, std::span<const int> places) {
    const int atom = pairing_.centres[centre];
    const int owner = setup_.owners[atom];
    const Neighbour point = slice_.search->centres[centre];
    const std::span<const Neighbour> neighbours = slice_.search->neighbours.all();
    const auto surely_close = static_cast<float>(std::pow(pairing_.cutoff - doubtful_width, 2));
    if (close_.size() < places.size()) close_.resize(places.size());
    auto end = close_.begin();
    for (const int place : places) {
      const Neighbour& near = neighbours[place];
      const int other = pairing_.partners[near.atom];
      const float x = near.x - point.x;
      const float y = near.y - point.y;
      const float z = near.z - point.z;
      if (x * x + y * y + z * z > surely_close && length(gap(atom, other)) > pairing_.cutoff) continue;
      *end = other;
      end += setup_.owners[other] != owner ? 1 : 0;
    }
    for (const int other : setup_.bonded_to(atom)) {
      if (other > atom || has_direction()) end = std::remove(close_.begin(), end, other);
    }
    return {close_.begin(), end};
  }

  void count_contacts(int atom, std::span<const int> others) {
    open_row(atom);
    for (const int other : others) count(other);
    if (!lists_pairs_) return;
    const std::string start = fmt::format("{},{},", frame_.number, atom);
    for (const int other : others) slice_.list.append(start).append(fmt::format_int(other).c_str()) += '\n';
  }

  // The donor must be in one group, and the acceptor in the other.
  void count_hydrogen_bonds(int donor, int hydrogen, std::span<const int> acceptors) {
    const Vector back = gap(hydrogen, donor);
    const double limit = signed_square(pairing_.most_cosine) * dot(back, back);
    for (const int acceptor : acceptors) {
      const Vector on = gap(hydrogen, acceptor);
      if (signed_square(dot(back, on)) >= limit * dot(on, on) ||
          (setup_.sides[donor] | setup_.sides[acceptor]) != (in_first | in_second))
        continue;
      open_row(donor);
      count(acceptor);
      if (lists_pairs_) slice_.list += fmt::format("{},{},{},{}\n", frame_.number, donor, hydrogen, acceptor);
    }
  }

  // The centres of a residue follow each other, so its pairs are counted by the other residue's row alone.
  void open_row(int atom) {
    if (setup_.rows[atom] != row_) close_row();
    row_ = setup_.rows[atom];
  }

  void count(int other) {
    const int row = setup_.rows[other];
    met_rows_[met_] = row;
    met_ += counts_[row]++ == 0 ? 1 : 0;
  }

  void close_row() {
    for (const int other_row : std::span(met_rows_).first(std::exchange(met_, 0))) {
      Tally tally{row_, other_row, 0, std::exchange(counts_[other_row], 0U)};
      if (!has_direction() && tally.first > tally.second) std::swap(tally.first, tally.second);
      slice_.tallies.push_back(tally);
    }
  }

  const Setup& setup_;
  const Pairing& pairing_;
  Slice& slice_;
  const SearchedFrame& frame_;
  bool lists_pairs_;
  std::vector<int> close_;
  int row_ = -1;
  std::vector<std::uint32_t> counts_ = std::vector<std::uint32_t>(setup_.row_count);
  std::vector<int> met_rows_ = std::vector<int>(setup_.row_count + 1);  // The first `met_` have counts.
  std::size_t met_ = 0;
};

std::vector<Slice> cut_slices(const Setup& setup, std::size_t pairing,
                              std::span<const SearchedFrame> frames) {
  const Pairing& kind = setup.pairings[pairing];
  const auto most = static_cast<std::size_t>(pairs_in_a_slice / (1 + usual_partners(kind))) + 1;
  std::vector<Slice> slices;
  for (const SearchedFrame& frame : frames) {
    for (std::size_t first = 0; first < kind.centres.size(); first += most)
      slices.push_back(
          {&frame, &frame.searches[pairing], first, std::min(most, kind.centres.size() - first)});
  }
  return slices;
}

}  // namespace

SearchedFrame::SearchedFrame(const Setup& setup, const Frame& frame, std::vector<Position> all_positions)
    : number(frame.place), positions(std::move(all_positions)), lattice(frame.cell) {
  searches.reserve(setup.pairings.size());
  for (const Pairing& pairing : setup.pairings) {
    Search& search = searches.emplace_back(positions, pairing.centres, pairing.partners, lattice,
                                           pairing.cutoff + doubtful_width);
    for (std::size_t i = 0; i < search.centres.size(); ++i) search.centres[i].atom = pairing.own_places[i];
  }
}

double usual_partners(const Pairing& pairing) {
  constexpr double atoms_in_a_cubic_angstrom = 0.1;
  return std::min(static_cast<double>(pairing.partners.size()),
                  atoms_in_a_cubic_angstrom * 4 * std::numbers::pi / 3 * std::pow(pairing.cutoff, 3));
}

// The slices are taken a few for each thread at a time, which bounds the memory that their pairs take.
void find_pairs(tg::Pack& pack, const Setup& setup, std::size_t pairing,
                std::span<const SearchedFrame> frames, const std::string& list_file,
                const TakeTallies& take) {
  std::vector<Slice> slices = cut_slices(setup, pairing, frames);
  GpuSearch* const gpu = pack.has_gpu() ? &pack.kept([] { return GpuSearch(); }) : nullptr;
  const std::size_t at_a_time = std::size_t{2} * pack.threads();
  for (std::span<Slice> rest = slices; !rest.empty();) {
    const std::span<Slice> some = rest.first(std::min(at_a_time, rest.size()));
    if (gpu != nullptr) {
      for (Slice& slice : some) slice.found = gpu->find(pack, slice);
    }
    pack.parallel_for(std::ssize(some), [&](std::int64_t i) {
      if (gpu == nullptr) some[i].found = find_on_cpu(setup.pairings[pairing], some[i]);
      Judge(setup, setup.pairings[pairing], some[i], !list_file.empty()).run();
      some[i].found = Found();
    });
    for (Slice& slice : some) {
      take(slice.frame - frames.data(), std::exchange(slice.tallies, std::vector<Tally>()));
      if (!slice.list.empty()) pack.append(list_file, std::exchange(slice.list, std::string()));
    }
    rest = rest.subspan(some.size());
  }
}

}  // namespace traygrid::md::contacts
