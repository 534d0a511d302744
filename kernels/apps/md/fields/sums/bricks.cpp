#include "kernels/apps/md/fields/sums/bricks.hpp"

#include <bit>
#include <functional>

#include "kernels/devices/parallel.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid::md::fields {
namespace {

constexpr std::size_t word_terms = 64;
constexpr int terms_at_once = 4 * word_terms;  // So no two threads share a word.
constexpr int bricks_at_once = 16;

}  // namespace

Bricks::Bricks(std::span<const PlacedTerm> terms, const Patch& patch, int threads)
    : terms_(terms), words_((terms.size() + word_terms - 1) / word_terms) {
  std::array<std::size_t, 4> starts{};  // Of each axis's slices.
  for (int axis = 0; axis < 3; ++axis) {
    const Range whole{patch.first[axis], patch.first[axis] + patch.size[axis]};
    for (const Range part : split(whole, axis == 2 ? brick_columns : brick_side)) {
      Patch& slice = slices_.emplace_back(patch);
      slice.first[axis] = part.first;
      slice.size[axis] = part.size();
    }
    starts[axis + 1] = slices_.size();
  }
  for (std::size_t planes = 0; planes < starts[1]; ++planes) {
    for (std::size_t rows = starts[1]; rows < starts[2]; ++rows) {
      for (std::size_t columns = starts[2]; columns < starts[3]; ++columns)
        bricks_.push_back({{planes, rows, columns}});
    }
  }
  mark_terms(threads);
  sort_by_work(threads);
}

Patch Bricks::place(int brick) const {
  Patch place;
  for (int axis = 0; axis < 3; ++axis) {
    const Patch& slice = slices_[bricks_[brick].slices[axis]];
    place.first[axis] = slice.first[axis];
    place.size[axis] = slice.size[axis];
  }
  return place;
}

// All candidates are fetched before any is tried, so that their misses of the cache overlap.
std::vector<PlacedTerm> Bricks::terms_of(int brick) const {
  std::vector<int> indexes;
  indexes.reserve(bricks_[brick].candidates);
  for (std::size_t word = 0; word < words_; ++word) {
    for (std::uint64_t bits = common_marks(bricks_[brick], word); bits != 0; bits &= bits - 1)
      indexes.push_back(static_cast<int>(word * word_terms) + std::countr_zero(bits));
  }
  std::vector<PlacedTerm> near(indexes.size());
  std::ranges::transform(indexes, near.begin(), [&](int index) { return terms_[index]; });
  std::erase_if(near, [own = place(brick)](const PlacedTerm& term) { return !reaches(term, own); });
  return near;
}

void Bricks::mark_terms(int threads) {
  marks_.resize(words_ * slices_.size());
  const std::vector<Range> runs = split({0, static_cast<int>(terms_.size())}, terms_at_once);
  parallel_for(threads, static_cast<int>(runs.size()), [&](int run, int /*thread*/) {
    for (int term = runs[run].first; term < runs[run].end; ++term) {
      std::uint64_t* mark = &marks_[term / word_terms * slices_.size()];
      for (const Patch& slice : slices_)
        *mark++ |= static_cast<std::uint64_t>(reaches(terms_[term], slice)) << term % word_terms;
    }
  });
}

void Bricks::sort_by_work(int threads) {
  const std::vector<Range> runs = split({0, count()}, bricks_at_once);
  parallel_for(threads, static_cast<int>(runs.size()), [&](int run, int /*thread*/) {
    for (int brick = runs[run].first; brick < runs[run].end; ++brick) {
      for (std::size_t word = 0; word < words_; ++word)
        bricks_[brick].candidates += std::popcount(common_marks(bricks_[brick], word));
    }
  });
  std::ranges::sort(bricks_, std::greater(), [&](const Crossing& brick) {
    return brick.candidates * slices_[brick.slices[0]].size[0] * slices_[brick.slices[1]].size[1];
  });
}

std::uint64_t Bricks::common_marks(const Crossing& brick, std::size_t word) const {
  const std::uint64_t* const marks = &marks_[word * slices_.size()];
  return marks[brick.slices[0]] & marks[brick.slices[1]] & marks[brick.slices[2]];
}

}  // namespace traygrid::md::fields
