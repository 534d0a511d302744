// Undoes what a simulation does when it puts each atom, or each molecule, back into the periodic cell.
#pragma once

#include <tuple>

#include "common/base/params.hpp"
#include "kernels/formats/molecules/grouping.hpp"
#include "kernels/kit/description.hpp"

namespace traygrid::md {

class Unwrapping {
 public:
  Unwrapping() = default;  // It moves nothing.
  // Makes each group among `atoms` whole. Those that have an atom among `followed` are also kept from jumping
  // as a whole, if the samples are close enough in time to show their way.
  Unwrapping(const Grouping& grouping, std::span<const Sample> samples, const Selection& atoms,
             const Selection& followed);

  // Says whether it moved an atom. One that it need not move keeps its very bits.
  bool apply(std::vector<Position>& positions, const Frame& frame) const;

  auto fields() { return std::tie(links_, places_, paths_); }

 private:
  // An atom goes to its image that is nearest to its parent, which comes earlier in the list. The first of a
  // group has none, but may have a path.
  struct Link {
    int atom;
    int parent = -1;
    int path = -1;
  };
  using Adjacency = std::vector<Bond>;  // Each link both ways round, sorted.

  static std::vector<Link> walk(const Adjacency& adjacency, int root);
  static int usual_atom(std::span<const Link> tree, const Sample& sample);
  int add_path(int atom, std::span<const Sample> samples);

  std::vector<Link> links_;
  std::vector<std::uint64_t> places_;  // Of the samples in the run.
  std::vector<Position> paths_;        // [path][sample]
};

// Makes the molecules and complexes of one frame whole.
std::vector<Position> make_whole(const Scene& scene);

tg::Option no_unwrap_option();

// Whether the frames were turned to fit a protein while their cell was not, so that it no longer holds.
// `last` has the positions of `frame`, which is the last.
bool is_turned_against_cell(const Structure& structure, std::span<const Position> last, const Frame& frame);

}  // namespace traygrid::md
