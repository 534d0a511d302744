#include "kernels/cryoem/search/matcher.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "kernels/cryoem/search/rings.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int angles_per_ring = 3;
constexpr int shifts_per_cycle = 3;  // Of the outermost ring.
constexpr int most_shift_steps = 20;
constexpr int classes = 4;

std::int64_t round_up(std::int64_t value, int multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// Keeps `ranking` in falling order of score.
void rank(std::span<Pose> ranking, float score, const auto& make_pose) {
  if (score <= ranking.back().score) return;
  ranking.back() = make_pose();
  ranking.back().score = score;
  std::ranges::rotate(std::ranges::find_if(ranking, [&](const Pose& pose) { return pose.score <= score; }),
                      ranking.end() - 1, ranking.end());
}

}  // namespace

SearchGrid SearchGrid::of(int box, double angle_step_degrees, double max_shift_pixels) {
  constexpr double rounding = 1e-9;
  const int angles = classes * static_cast<int>(std::ceil(90 / angle_step_degrees - rounding));
  const int rings = std::min(box / 2 - 1, angles / angles_per_ring);
  const double coarsest = std::max(1.0, static_cast<double>(box) / (shifts_per_cycle * rings));
  const int steps =
      std::min(static_cast<int>(std::ceil(max_shift_pixels / coarsest - rounding)), most_shift_steps);
  return {angles, rings, steps > 0 ? max_shift_pixels / steps : 1, steps};
}

std::size_t SearchGrid::reference_bytes(std::size_t references) const {
  return references * 2 * angles * rings * sizeof(float);
}

std::vector<Pose> poses_of(const std::vector<Rotation>& views) {
  std::vector<Pose> poses(views.size());
  for (int i = 0; i < std::ssize(views); ++i) poses[i] = {.rotation = views[i], .reference = i};
  return poses;
}

Matcher::Matcher(Engine& engine, const SearchGrid& grid, const Spectra& model, std::vector<Pose> views,
                 const Shells& weights)
    : engine_(engine),
      grid_(grid),
      views_(std::move(views)),
      transforms_(engine),
      images_{Lattice::padded(model.lattice.box, grid.rings + 1, false)},
      points_(image_ring_points(grid)),
      phases_(upload(engine, shift_phases(grid, points_, model.lattice.box))),
      bases_(upload(engine, class_bases(grid))),
      powers_(grid.rings * views_.size()),
      scratch_(engine.appetite().searchers) {
  const int references = static_cast<int>(views_.size());
  const int most = engine.appetite().batch_references;
  const int groups = (references + most - 1) / most;
  const int each = (references + groups - 1) / groups;
  for (int first = 0; first < references; first += each)
    add_group(model, first, std::min(each, references - first), ring_weights(grid, weights));
}

// With the image's cosine and sine sums a and b, and the reference's coefficients α and β, a harmonic adds
// (α a + β b) cos mψ + (β a - α b) sin mψ to the correlation.
void Matcher::add_group(const Spectra& model, int first, int count, const Shells& weights) {
  const Points points = reference_ring_points(grid_);
  Shots shots;
  for (const Pose& view : std::span(views_).subspan(first, count)) {
    shots.shots.push_back(shot_of({}, view, 0, model.lattice));
    shots.planes.push_back(plane_of(view.rotation, model.lattice));
  }
  const std::size_t floats_each = static_cast<std::size_t>(points.count()) * spectrum_floats;
  Array& projected = reserve(engine_, scratch_[0].samples, count * floats_each);
  engine_.project(model, shots, points, projected);
  const std::vector<float> samples = download(projected, count * floats_each);

  const std::size_t rings = grid_.rings;
  const std::size_t width = round_up(std::int64_t{2} * count, Multiplication::row_multiple);
  std::vector<float> matrices(grid_.angles * rings * width);
  parallel_for(engine_.threads(), grid_.rings, [&](std::size_t ring, int /*thread*/) {
    RingSeries series(grid_.angles);
    for (int reference = 0; reference < count; ++reference) {
      const float power = series.fit(&samples[reference * floats_each + ring * grid_.angles]);
      powers_[ring * views_.size() + first + reference] = weights[ring] * power;
      for (int m = 0; m < grid_.angles / 2; ++m) {
        const std::size_t harmonic = m % 2 * grid_.angles / classes + m / 2;
        float* by_cosine = &matrices[(harmonic * 2 * rings + ring) * width + reference];
        float* by_sine = by_cosine + rings * width;
        by_cosine[0] = weights[ring] * series.cosine(m);
        by_sine[0] = by_cosine[count] = weights[ring] * series.sine(m);
        by_sine[count] = -by_cosine[0];
      }
    }
  });
  groups_.push_back({first, count, upload(engine_, matrices)});
}

std::vector<Pose> Matcher::match(std::span<const Particle> chunk, const Array& pixels, int best) {
  best = std::min(best, static_cast<int>(views_.size()));
  transforms_.forward(pixels, static_cast<int>(chunk.size()), images_);
  std::vector<Pose> rankings(chunk.size() * best, {.score = std::numeric_limits<float>::lowest()});
  const std::size_t floats_each =
      static_cast<std::size_t>(grid_.shifts()) * grid_.angles * std::max(grid_.rings, groups_.front().count);
  const std::size_t most = std::max<std::size_t>(engine_.appetite().batch_floats / floats_each, 1);
  const auto batches = static_cast<int>((chunk.size() + most - 1) / most);
  parallel_for(engine_.appetite().searchers, batches, [&](int batch, int searcher) {
    const std::size_t first = chunk.size() * batch / batches;
    const std::size_t count = chunk.size() * (batch + 1) / batches - first;
    match_batch(chunk.subspan(first, count), static_cast<int>(first),
                std::span(rankings).subspan(first * best, count * best), scratch_[searcher]);
  });
  return rankings;
}

void Matcher::match_batch(std::span<const Particle> batch, int first_image, std::span<Pose> rankings,
                          Scratch& scratch) {
  const int images = static_cast<int>(batch.size());
  const std::size_t best = rankings.size() / batch.size();
  RingShape shape{grid_.rings, grid_.angles / classes, grid_.shifts()};
  shape.columns = static_cast<int>(round_up(std::int64_t{images - 1} * shape.shifts + shape.padded_shifts(),
                                            Multiplication::column_multiple));
  take_harmonics(batch, first_image, shape, scratch);
  std::vector<float> norms;
  for (const Group& group : groups_) {
    correlate(group, shape, scratch);
    if (norms.empty()) norms = norms_of(batch);  // While a GPU is at work.
    const std::vector<Peak> peaks = engine_.find_peaks(shape, images, group.count, *scratch.by_angle);
    for (std::size_t i = 0; i < peaks.size(); ++i) {
      const std::size_t image = i % images;
      const int reference = group.first + static_cast<int>(i / images);
      rank(rankings.subspan(image * best, best), peaks[i].height / norms[image * views_.size() + reference],
           [&] { return pose_at(peaks[i], reference, batch[image].pose); });
    }
  }
}

void Matcher::take_harmonics(std::span<const Particle> batch, int first_image, const RingShape& shape,
                             Scratch& scratch) {
  Shots shots;
  for (const Particle& particle : batch) {
    const Pose centring{.origin_x = -particle.pose.origin_x,
                        .origin_y = -particle.pose.origin_y,
                        .reference = first_image + shots.count()};
    shots.shots.push_back(shot_of(particle.ctf, centring, 0, images_.lattice));
    shots.planes.push_back(plane_of({}, images_.lattice));
  }
  engine_.project(images_, shots, points_,
                  reserve(engine_, scratch.samples, batch.size() * points_.count() * spectrum_floats));

  const std::int64_t row = std::int64_t{shape.rings} * shape.columns;
  const std::size_t widest =
      static_cast<std::size_t>(std::max(shape.rings, groups_.front().count)) * shape.columns;
  reserve(engine_, scratch.by_angle, grid_.angles * widest);
  reserve(engine_, scratch.harmonics, grid_.angles * row);
  engine_.fold_rings(shape, shots.count(), points_.count(), *scratch.samples, *phases_, *scratch.by_angle);

  const std::int64_t width = basis_width(grid_);
  const std::int64_t quarter = shape.quarter;
  for (std::int64_t parity = 0; parity < 2; ++parity) {
    engine_.multiply({.batches = 2,
                      .rows = shape.quarter,
                      .columns = static_cast<int>(row),
                      .depth = shape.quarter,
                      .left = {2 * parity * quarter * width, width, quarter * width},
                      .right = {2 * parity * quarter * row, row, quarter * row},
                      .product = {2 * parity * quarter * row, 2 * row, row}},
                     *bases_, *scratch.by_angle, *scratch.harmonics);
  }
}

void Matcher::correlate(const Group& group, const RingShape& shape, Scratch& scratch) {
  const std::int64_t quarter = shape.quarter;
  const std::int64_t row = std::int64_t{group.count} * shape.columns;
  const std::int64_t width = round_up(std::int64_t{2} * group.count, Multiplication::row_multiple);
  const std::int64_t depth = std::int64_t{2} * shape.rings;
  engine_.multiply({.batches = 2 * shape.quarter,
                    .rows = 2 * group.count,
                    .columns = shape.columns,
                    .depth = 2 * shape.rings,
                    .left = {0, width, depth * width},
                    .right = {0, shape.columns, depth * shape.columns},
                    .product = {0, shape.columns, 2 * row}},
                   *group.matrices, *scratch.harmonics,
                   reserve(engine_, scratch.products, grid_.angles * row));

  const std::int64_t basis = quarter * basis_width(grid_);
  for (std::int64_t parity = 0; parity < 2; ++parity) {
    engine_.multiply({.batches = 2,
                      .rows = shape.quarter,
                      .columns = static_cast<int>(row),
                      .depth = shape.quarter,
                      .left = {(classes + 2 * parity) * basis, basis_width(grid_), basis},
                      .right = {2 * parity * quarter * row, 2 * row, row},
                      .product = {2 * parity * quarter * row, row, quarter * row}},
                     *bases_, *scratch.products, *scratch.by_angle);
  }
}

// [image][reference]: the length of each reference as that image's transfer function would show it.
std::vector<float> Matcher::norms_of(std::span<const Particle> batch) const {
  const std::size_t references = views_.size();
  std::vector<float> norms(batch.size() * references, std::numeric_limits<float>::min());
  parallel_for(engine_.threads(), static_cast<int>(batch.size()), [&](std::size_t image, int /*thread*/) {
    float* own = &norms[image * references];
    for (int ring = 0; ring < grid_.rings; ++ring) {
      const float gain = batch[image].ctf.mean_square(static_cast<float>(ring + 1));
      const float* powers = &powers_[ring * references];
#pragma omp simd
      for (std::size_t reference = 0; reference < references; ++reference)
        own[reference] += gain * powers[reference];
    }
    std::transform(own, own + references, own, [](float squared) { return std::sqrt(squared); });
  });
  return norms;
}

Pose Matcher::pose_at(const Peak& peak, int reference, const Pose& start) const {
  const int place = static_cast<int>(peak.place);
  const double angle = ring_angle(grid_, place % grid_.angles / classes);
  const double psi = (place % 2 == 0 ? angle : -angle) + (place / 2 % 2 == 0 ? 0 : std::numbers::pi);
  const auto [x, y] = shift_at(grid_, place / grid_.angles);
  Pose pose = views_[reference];
  pose.rotation = Rotation::about({0, 0, psi}) * pose.rotation;
  pose.origin_x = start.origin_x + static_cast<float>(x);
  pose.origin_y = start.origin_y + static_cast<float>(y);
  return pose;
}

}  // namespace traygrid::cryoem
