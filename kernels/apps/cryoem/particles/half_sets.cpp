#include "kernels/apps/cryoem/particles/half_sets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "kernels/formats/mrc.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double least_half_share = 0.3;
constexpr std::uint64_t most_pixels_compared = std::uint64_t{1} << 30;  // More would hold up the planner.

// Sets of rows that must stay together. A set is known by its first row.
class RowSets {
 public:
  explicit RowSets(std::size_t rows) : parents_(rows) { std::iota(parents_.begin(), parents_.end(), 0); }

  int first_of(int row) {
    while (parents_[row] != row) row = parents_[row] = parents_[parents_[row]];
    return row;
  }

  // Returns whether the two were apart.
  bool join(int one, int other) {
    one = first_of(one);
    other = first_of(other);
    parents_[std::max(one, other)] = std::min(one, other);
    return one != other;
  }

  void join_alike(const std::vector<Provenance>& provenance, std::size_t Provenance::*name) {
    std::unordered_map<std::size_t, int> firsts;
    for (int row = 0; row < std::ssize(provenance); ++row) {
      if (provenance[row].*name != 0) join(firsts.try_emplace(provenance[row].*name, row).first->second, row);
    }
  }

  // Gives each set, from the largest down, to the half that is smaller so far. Returns each row's half.
  std::vector<int> deal() {
    std::vector<int> sizes(parents_.size());
    std::vector<int> firsts;
    for (int row = 0; row < std::ssize(sizes); ++row) {
      if (sizes[first_of(row)]++ == 0) firsts.push_back(row);
    }
    std::ranges::stable_sort(firsts, std::greater(), [&](int first) { return sizes[first]; });
    std::vector<int> halves(sizes.size());
    std::array<int, 2> totals{};
    for (const int first : firsts) {
      halves[first] = totals[1] < totals[0] ? 1 : 0;
      totals.at(halves[first]) += sizes[first];
    }
    for (int row = 0; row < std::ssize(halves); ++row) halves[row] = halves[first_of(row)];
    return halves;
  }

 private:
  std::vector<int> parents_;
};

// Finds images that are listed twice and, by their middle rows of pixels, those that are stored twice.
std::size_t join_copies(RowSets& sets, const Dataset& dataset, const Files& files) {
  const bool compares_pixels = dataset.particles.size() * dataset.box.pixels() <= most_pixels_compared;
  std::unordered_map<std::size_t, int> by_pixels;
  std::shared_ptr<const ImageStack> stack;
  std::size_t copies = 0;
  const Particle* last = nullptr;
  for (const Particle& particle : dataset.particles) {
    const bool is_same_stack = last != nullptr && last->stack == particle.stack;
    int original = particle.row;
    if (is_same_stack && last->image == particle.image) {
      original = last->row;
    } else if (compares_pixels) {
      if (!is_same_stack) stack = open_mrc(files, dataset.stacks[particle.stack].name).stack;
      const int middle = stack->shape().rows / 2;
      const std::vector<float> pixels =
          stack->read_pixels({particle.image, particle.image + 1}, {middle - 1, middle + 1});
      const std::string_view bytes(reinterpret_cast<const char*>(pixels.data()),
                                   pixels.size() * sizeof(float));
      if (std::ranges::min(pixels) < std::ranges::max(pixels))
        original = by_pixels.try_emplace(std::hash<std::string_view>()(bytes), particle.row).first->second;
    }
    if (sets.join(original, particle.row)) ++copies;
    last = &particle;
  }
  return copies;
}

// A micrograph's pixel is no larger than an image's, so picks within a fifth of the box show one particle.
void join_close_picks(RowSets& sets, const std::vector<Provenance>& provenance, int box) {
  const float reach = static_cast<float>(box) / 5;
  std::vector<int> rows;
  for (int row = 0; row < std::ssize(provenance); ++row) {
    const Provenance& pick = provenance[row];
    // Converters write zeros for coordinates that they do not know.
    if (pick.micrograph != 0 && std::abs(pick.x) + std::abs(pick.y) > 0) rows.push_back(row);
  }
  std::ranges::sort(rows, {},
                    [&](int row) { return std::pair(provenance[row].micrograph, provenance[row].x); });
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Provenance& pick = provenance[rows[i]];
    for (const int row : std::span(rows).subspan(i + 1)) {
      const Provenance& other = provenance[row];
      if (other.micrograph != pick.micrograph || other.x - pick.x > reach) break;
      if (std::hypot(other.x - pick.x, other.y - pick.y) <= reach) sets.join(rows[i], row);
      if (other.x == pick.x && other.y == pick.y) break;  // That pick will find the rest.
    }
  }
}

bool is_balanced(const std::vector<int>& halves) {
  const double share =
      static_cast<double>(std::ranges::count(halves, 0)) / static_cast<double>(halves.size());
  return std::min(share, 1 - share) >= least_half_share;
}

}  // namespace

void separate_halves(ParticleFile& file, const Files& files) {
  std::vector<Particle>& particles = file.dataset.particles;
  RowSets sets(particles.size());
  const std::size_t copies = join_copies(sets, file.dataset, files);
  sets.join_alike(file.provenance, &Provenance::object);
  join_close_picks(sets, file.provenance, file.dataset.box.size);

  std::vector<int> halves(particles.size());
  std::size_t moved = 0;
  if (std::ranges::any_of(file.provenance, &Provenance::has_half)) {
    for (const Particle& particle : particles) halves[particle.row] = particle.half;
    const std::vector<int> given = halves;
    for (int row = 0; row < std::ssize(halves); ++row) halves[row] = given[sets.first_of(row)];
    if (halves != given && !is_balanced(halves)) halves = sets.deal();
    for (std::size_t row = 0; row < halves.size(); ++row) moved += halves[row] == given[row] ? 0 : 1;
  } else {
    RowSets micrographs = sets;
    micrographs.join_alike(file.provenance, &Provenance::micrograph);
    halves = micrographs.deal();
    if (!is_balanced(halves)) halves = sets.deal();
  }
  for (Particle& particle : particles) particle.half = halves[particle.row];

  if (moved > 0) {
    file.warnings.push_back(
        fmt::format("rlnRandomSubset parts copies of a particle or segments of a tube, so {} rows were moved "
                    "to the other half; "
                    "--no-regrouping leaves them",
                    moved));
  } else if (copies > 0) {
    file.warnings.push_back(fmt::format(
        "{} rows repeat another row's image, and were kept in its half; --no-regrouping turns that off",
        copies));
  }
}

}  // namespace traygrid::cryoem
