#include "kernels/apps/md/fields/ions/sites.hpp"

#include <numeric>

#include "kernels/devices/parallel.hpp"
#include "kernels/formats/molecules/neighbours.hpp"

namespace traygrid::md::fields {
namespace {

constexpr double no_room = HUGE_VAL;
constexpr double distance_slack = 1e-6;  // In Å. A point at the very distance is free, however it is rounded.
constexpr double energy_tie = 1e-9;      // In e/Å. Energies that differ by less are equal.
constexpr std::size_t trial_sites = 128;

// Gives those of the `images` that may be the nearest to some point of the `region`.
std::vector<Vector> nearest_to(const Bounds& region, std::vector<Vector> images) {
  const Vector middle = scaled(plus(region.low, region.high), 0.5);
  const Vector half = minus(region.high, middle);
  const auto squared_distance = [&](const Vector& image) {
    return dot(minus(image, middle), minus(image, middle));
  };
  const Vector best = *std::ranges::min_element(images, {}, squared_distance);
  // The difference of two squared distances is linear in the point, so it is least at a corner.
  std::erase_if(images, [&](const Vector& image) {
    double gain = 0;
    for (int axis = 0; axis < 3; ++axis) gain += 2 * half[axis] * std::abs(image[axis] - best[axis]);
    return squared_distance(image) - squared_distance(best) > gain + distance_slack;
  });
  return images;
}

// Holds the energy of a further ion at each point, for each e of its charge. A line is a row of points along
// x.
class Energies {
 public:
  Energies(std::span<const Term> atoms, const Grid& grid, RawVector<float> map, const IonRules& rules,
           int threads)
      : grid_(grid),
        rules_(rules),
        lattice_(rules.cell),
        threads_(threads),
        sign_(std::copysign(1.0, rules.charge)),
        columns_(grid.size[0]),
        map_(std::move(map)),
        energies_(map_.size()),
        line_minima_(map_.size() / columns_) {
    for (const Term& atom : atoms) {
      if (atom.weight != 0) charges_.push_back({atom.center, atom.weight});
    }
    find_room(atoms);
    try_map();
  }

  // Of equally low points, it gives the one with the least x, then y, then z.
  std::optional<Vector> lowest_site() {
    for (;;) {
      const double least = std::ranges::min(line_minima_);
      if (least == no_room) return std::nullopt;
      std::vector<std::size_t> doubtful = points_below(least + energy_tie + error_bound());
      std::erase_if(doubtful, [&](std::size_t point) { return std::isnan(map_[point]); });
      if (!doubtful.empty()) {
        make_exact(doubtful);
        continue;
      }
      return place_of(std::ranges::min(points_below(least + energy_tie), {},
                                       [&](std::size_t point) { return place_of(point); }));
    }
  }

  void add_ion(const Vector& ion) {
    const std::vector<Vector> images = images_of(ion);
    for_each_plane([&](std::size_t first_line, std::size_t end_line) {
      const std::vector<Vector> near = nearest_to(bounds_of(first_line, end_line), images);
      std::vector<double> squares(columns_);
      for (std::size_t line = first_line; line < end_line; ++line) {
        if (line_minima_[line] == no_room) continue;
        find_squares(line, near, squares);
        repel(line, squares);
      }
    });
  }

 private:
  struct Charge {
    Vector place;
    double weight;
  };

  Vector place_of(std::size_t point) const {
    const std::size_t line = point / columns_;
    const std::size_t plane = line / grid_.size[1];
    const Vector steps{static_cast<double>(point % columns_), static_cast<double>(line % grid_.size[1]),
                       static_cast<double>(plane)};
    return plus(grid_.origin, scaled(steps, grid_.spacing));
  }
  Bounds bounds_of(std::size_t first_line, std::size_t end_line) const {
    return {place_of(first_line * columns_), place_of(end_line * columns_ - 1)};
  }
  std::span<double> energies_of(std::size_t line) {
    return std::span(energies_).subspan(line * columns_, columns_);
  }
  void for_each_plane(const auto& work) const {
    const std::size_t rows = grid_.size[1];
    parallel_for(threads_, grid_.size[2],
                 [&](std::size_t plane, int /*thread*/) { work(plane * rows, (plane + 1) * rows); });
  }

  // Two points of the cell are nearest to each other within two steps along each of its reduced edges.
  std::vector<Vector> images_of(const Vector& point) const {
    if (!rules_.cell) return {point};
    std::vector<Vector> images;
    for (const double i : {-2, -1, 0, 1, 2}) {
      for (const double j : {-2, -1, 0, 1, 2}) {
        for (const double k : {-2, -1, 0, 1, 2}) images.push_back(plus(point, lattice_.place({i, j, k})));
      }
    }
    return images;
  }

  // Finds the squared distance from each of the line's points to the nearest of the `images`.
  void find_squares(std::size_t line, const std::vector<Vector>& images, std::span<double> squares) const {
    const Bounds ends = bounds_of(line, line + 1);
    const double spacing = grid_.spacing;
    const int columns = grid_.size[0];
    double* const least = squares.data();
    std::ranges::fill(squares, HUGE_VAL);
    for (const Vector& image : nearest_to(ends, images)) {
      const Vector gap = minus(ends.low, image);
      const double start = gap[0];
      const double across = gap[1] * gap[1] + gap[2] * gap[2];
#pragma omp simd
      for (int column = 0; column < columns; ++column) {
        const double along = start + column * spacing;
        const double square = along * along + across;
        least[column] = square < least[column] ? square : least[column];
      }
    }
  }

  void repel(std::size_t line, std::span<const double> squares) {
    const double charge = std::abs(rules_.charge);
    const double too_near = std::pow(rules_.between - distance_slack, 2);
    double* const energies = energies_of(line).data();
    double least = no_room;
#pragma omp simd reduction(min : least)
    for (std::size_t column = 0; column < squares.size(); ++column) {
      const double square = squares[column] < too_near ? 0.0 : squares[column];  // That leaves no room.
      const double energy = energies[column] + charge / std::sqrt(square);
      energies[column] = energy;
      least = energy < least ? energy : least;
    }
    line_minima_[line] = least;
  }

  void find_room(std::span<const Term> atoms) {
    std::vector<Position> positions(atoms.size());
    std::ranges::transform(atoms, positions.begin(),
                           [](const Term& atom) { return to_position(atom.center); });
    std::vector<int> all(atoms.size());
    std::iota(all.begin(), all.end(), 0);
    const Neighbours search(positions, all, lattice_, rules_.from_atoms, bounds_of(0, line_minima_.size()),
                            rules_.from_atoms / 2);
    const std::vector<Vector> middles = images_of(rules_.middle);
    for_each_plane([&](std::size_t first_line, std::size_t end_line) {
      const std::vector<Vector> near = nearest_to(bounds_of(first_line, end_line), middles);
      std::vector<double> to_own(columns_);
      std::vector<double> to_nearest(columns_);
      for (std::size_t line = first_line; line < end_line; ++line) {
        find_squares(line, {rules_.middle}, to_own);
        find_squares(line, near, to_nearest);
        const std::span<double> energies = energies_of(line);
        for (std::size_t column = 0; column < columns_; ++column) {
          const bool is_in_cell = to_own[column] <= to_nearest[column] + distance_slack;
          energies[column] = is_in_cell ? sign_ * map_[line * columns_ + column] : no_room;
        }
        keep_from_atoms(line, search);
        line_minima_[line] = std::ranges::min(energies);
      }
    });
  }

  void keep_from_atoms(std::size_t line, const Neighbours& search) {
    const Bounds ends = bounds_of(line, line + 1);
    const double too_near = std::pow(rules_.from_atoms - distance_slack, 2);
    const std::span<double> energies = energies_of(line);
    const auto first_beyond = [&](double x) {
      return static_cast<std::size_t>(std::clamp(x / grid_.spacing + 1, 0.0, static_cast<double>(columns_)));
    };
    search.for_each_stretch(
        to_position(ends.low), to_position(ends.high), [&](std::span<const Neighbour> stretch) {
          for (const Neighbour& atom : stretch) {
            const auto [x, y, z] = minus({atom.x, atom.y, atom.z}, ends.low);
            if (y * y + z * z >= too_near) continue;
            const double chord = std::sqrt(too_near - y * y - z * z);
            const std::size_t first = first_beyond(x - chord);
            std::ranges::fill(energies.subspan(first, first_beyond(x + chord) - first), no_room);
          }
        });
  }

  std::vector<std::size_t> points_below(double level) const {
    std::vector<std::size_t> points;
    for (std::size_t line = 0; line < line_minima_.size(); ++line) {
      if (line_minima_[line] > level) continue;
      for (std::size_t point = line * columns_; point < (line + 1) * columns_; ++point) {
        if (energies_[point] <= level) points.push_back(point);
      }
    }
    return points;
  }

  // Measures the map's error at the lowest points of lines from all over the grid. Most lie next to the
  // atoms, where the error is largest.
  void try_map() {
    std::vector<std::size_t> lines;
    for (std::size_t line = 0; line < line_minima_.size(); ++line) {
      if (line_minima_[line] < no_room) lines.push_back(line);
    }
    std::vector<std::size_t> points(std::min(trial_sites, lines.size()));
    for (std::size_t i = 0; i < points.size(); ++i) {
      const std::size_t line = lines[i * lines.size() / points.size()];
      const std::span<double> energies = energies_of(line);
      points[i] = line * columns_ + (std::ranges::min_element(energies) - energies.begin());
    }
    make_exact(points);
  }

  // No point's error is taken to pass this.
  double error_bound() const {
    constexpr double safety = 8;
    constexpr double least_error = 1e-6;
    return safety * std::max(worst_error_, least_error);
  }

  double exact_potential(const Vector& point) const {
    double sum = 0;
    for (const Charge& charge : charges_) sum += charge.weight / length(minus(charge.place, point));
    return sum;
  }

  void make_exact(std::span<const std::size_t> points) {
    std::vector<double> errors(points.size());
    parallel_for(threads_, static_cast<int>(points.size()), [&](int i, int /*thread*/) {
      errors[i] = map_[points[i]] - exact_potential(place_of(points[i]));
    });
    for (std::size_t i = 0; i < points.size(); ++i) {
      worst_error_ = std::max(worst_error_, std::abs(errors[i]));
      energies_[points[i]] -= sign_ * errors[i];
      map_[points[i]] = NAN;
      line_minima_[points[i] / columns_] = std::ranges::min(energies_of(points[i] / columns_));
    }
  }

  Grid grid_;
  IonRules rules_;
  Lattice lattice_;
  int threads_;
  double sign_;
  std::size_t columns_;
  std::vector<Charge> charges_;
  RawVector<float> map_;  // It is NaN where the energy has been made exact.
  RawVector<double> energies_;
  std::vector<double> line_minima_;
  double worst_error_ = 0;
};

}  // namespace

std::vector<Vector> place_ions(std::span<const Term> atoms, const Grid& grid, RawVector<float> map,
                               const IonRules& rules, int threads) {
  Energies energies(atoms, grid, std::move(map), rules, threads);
  std::vector<Vector> ions;
  while (std::ssize(ions) < rules.count) {
    if (!ions.empty()) energies.add_ion(ions.back());
    const std::optional<Vector> site = energies.lowest_site();
    if (!site) break;
    ions.push_back(*site);
  }
  return ions;
}

}  // namespace traygrid::md::fields
