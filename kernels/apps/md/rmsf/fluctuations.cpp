#include "kernels/apps/md/rmsf/fluctuations.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "kernels/devices/stretches.hpp"
#include "kernels/formats/molecules/rotation.hpp"

namespace traygrid::md {
namespace {

constexpr std::size_t batch_bytes = 32 << 20;
constexpr std::size_t most_batch_frames = 256;  // So many can be added in single precision.

void write_rows(std::span<const Position> positions, std::span<const int> selection, const Vector& origin,
                std::span<float> rows) {
  const std::size_t stride = stride_for(selection.size());
  for (std::size_t i = 0; i < selection.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis)
      rows[axis * stride + i] = static_cast<float>(positions[selection[i]][axis] - origin[axis]);
  }
  for (int axis = 0; axis < 3; ++axis)
    std::ranges::fill(rows.subspan(axis * stride, stride).subspan(selection.size()), 0);
}

Rotation fit(std::span<const Moments> chunks) {
  std::array<double, 9> covariance{};
  for (const Moments& chunk : chunks)
    std::ranges::transform(covariance, chunk.covariance, covariance.begin(), std::plus());
  return best_rotation(covariance);
}

// The weights add up to 1.
float radius_of_gyration(std::span<const Moments> chunks) {
  Vector centre{};
  double square = 0;
  for (const Moments& chunk : chunks) {
    std::ranges::transform(centre, chunk.weighted, centre.begin(), std::plus());
    square += chunk.weighted_square;
  }
  return static_cast<float>(std::sqrt(std::max(0.0, square - dot(centre, centre))));
}

// Gives the frames' radii, and each atom's rows of `FrameSums::spread`.
std::vector<float> measure_batch(const FrameReader& read, std::span<const Frame> frames,
                                 const Fitting& fitting, FrameSums& sums, std::span<float> radii) {
  const std::size_t stride = stride_for(fitting.selection.size());
  const std::span<float> rows = fitting.memory.take(frames.size() * 3 * stride);
  std::vector<Placement> placements(frames.size());
  parallel_for(fitting.threads, static_cast<int>(frames.size()), [&](int i, int /*thread*/) {
    const std::vector<Position> positions = read(frames[i]);
    const Vector middle = centroid(positions, fitting.selection);
    write_rows(positions, fitting.selection, middle, rows.subspan(3 * stride * i));
    if (!fitting.fits) std::ranges::copy(middle, placements[i].shift.begin());
  });
  const std::vector<Moments> moments = sums.moments(rows);
  parallel_for(fitting.threads, static_cast<int>(frames.size()), [&](std::size_t i, int /*thread*/) {
    const auto chunks = std::span(moments).subspan(i * chunks_in(stride), chunks_in(stride));
    radii[i] = radius_of_gyration(chunks);
    if (fitting.fits) placements[i].rotation = fit(chunks);
  });
  return sums.spread(placements);
}

}  // namespace

void Fluctuations::add(std::span<const Fluctuation> run, std::size_t frames) {
  for (std::size_t atom = 0; atom < means_.size(); ++atom) {
    const double rms = run[atom].rms;
    add_to(atom, run[atom].mean, static_cast<double>(frames) * rms * rms, static_cast<double>(frames));
  }
  frames_ += static_cast<double>(frames);
}

void Fluctuations::add_spread(std::span<const float> rows, std::size_t frames, int threads) {
  const std::size_t stride = stride_for(means_.size());
  for_each_stretch(threads, means_.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t atom = first; atom < end; ++atom) {
      add_to(atom, {rows[atom], rows[stride + atom], rows[2 * stride + atom]}, rows[3 * stride + atom],
             static_cast<double>(frames));
    }
  });
  frames_ += static_cast<double>(frames);
}

void Fluctuations::add_to(std::size_t atom, const Position& mean, double squares, double frames) {
  const double share = frames / (frames_ + frames);
  squares_[atom] += squares;
  for (int axis = 0; axis < 3; ++axis) {
    const double step = mean[axis] - means_[atom][axis];
    means_[atom][axis] += share * step;
    squares_[atom] += frames_ * share * step * step;
  }
}

std::vector<Fluctuation> Fluctuations::result() const {
  std::vector<Fluctuation> atoms(means_.size());
  for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
    std::ranges::copy(means_[atom], atoms[atom].mean.begin());
    atoms[atom].rms = static_cast<float>(std::sqrt(squares_[atom] / frames_));
  }
  return atoms;
}

std::vector<float> make_reference(std::span<const Position> positions, std::span<const int> selection,
                                  std::span<const double> weights) {
  const std::size_t stride = stride_for(selection.size());
  std::vector<float> rows(4 * stride);
  write_rows(positions, selection, centroid(positions, selection), rows);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::ranges::transform(weights, &rows[3 * stride],
                         [&](double weight) { return static_cast<float>(weight / total); });
  return rows;
}

Motion measure_motion(const FrameReader& read, const Run& trajectory, const Fitting& fitting,
                      FrameSums& sums) {
  const std::size_t frame_bytes = stride_for(fitting.selection.size()) * sizeof(Position);
  const std::size_t batch = std::clamp<std::size_t>(
      std::min(batch_bytes, sums.most_frame_bytes()) / frame_bytes, 1, most_batch_frames);
  Fluctuations fluctuations(fitting.selection.size());
  std::vector<float> radii(trajectory.frames.size());
  for (std::size_t first = 0; first < radii.size(); first += batch) {
    const auto frames = std::span(trajectory.frames).subspan(first, std::min(batch, radii.size() - first));
    fluctuations.add_spread(measure_batch(read, frames, fitting, sums, std::span(radii).subspan(first)),
                            frames.size(), fitting.threads);
  }
  return {fluctuations.result(), std::move(radii)};
}

}  // namespace traygrid::md
