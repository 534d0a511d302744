#include "kernels/md/rmsf/fluctuations.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "kernels/devices/parallel.hpp"
#include "kernels/md/rmsf/rotation.hpp"

namespace traygrid::md {
namespace {

constexpr std::size_t batch_bytes = 32 << 20;
constexpr std::size_t most_batch_frames = 256;  // So many can be added in single precision.

Vector centroid(std::span<const Position> positions, std::span<const int> selection) {
  Vector sum{};
  for (const int atom : selection) {
    for (int axis = 0; axis < 3; ++axis) sum[axis] += positions[atom][axis];
  }
  for (double& value : sum) value /= static_cast<double>(selection.size());
  return sum;
}

void write_rows(std::span<const Position> positions, std::span<const int> selection, const Vector& origin,
                std::span<float> rows) {
  const std::size_t stride = stride_for(selection.size());
  for (std::size_t i = 0; i < selection.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis)
      rows[axis * stride + i] = static_cast<float>(positions[selection[i]][axis] - origin[axis]);
  }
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

std::vector<Fluctuation> from_rows(std::span<const float> rows, std::size_t atoms, std::size_t frames) {
  const std::size_t stride = stride_for(atoms);
  std::vector<Fluctuation> run(atoms);
  for (std::size_t atom = 0; atom < atoms; ++atom) {
    run[atom] = {{rows[atom], rows[stride + atom], rows[2 * stride + atom]},
                 std::sqrt(rows[3 * stride + atom] / static_cast<float>(frames))};
  }
  return run;
}

// Adds the frames' radii to `radii`.
std::vector<Fluctuation> measure_batch(const FrameReader& read, std::span<const Frame> frames,
                                       const Fitting& fitting, FrameSums& sums, std::vector<float>& radii) {
  const std::size_t stride = stride_for(fitting.selection.size());
  std::vector<float> rows(frames.size() * 3 * stride);
  std::vector<Placement> placements(frames.size());
  parallel_for(fitting.threads, static_cast<int>(frames.size()), [&](int i, int /*thread*/) {
    const std::vector<Position> positions = read(frames[i]);
    const Vector middle = centroid(positions, fitting.selection);
    write_rows(positions, fitting.selection, middle, std::span(rows).subspan(3 * stride * i));
    if (!fitting.fits) std::ranges::copy(middle, placements[i].shift.begin());
  });
  const std::vector<Moments> moments = sums.moments(rows);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const auto chunks = std::span(moments).subspan(i * chunks_in(stride), chunks_in(stride));
    radii.push_back(radius_of_gyration(chunks));
    if (fitting.fits) placements[i].rotation = fit(chunks);
  }
  return from_rows(sums.spread(placements), fitting.selection.size(), frames.size());
}

}  // namespace

void Fluctuations::add(std::span<const Fluctuation> run, std::size_t frames) {
  const auto added = static_cast<double>(frames);
  const double share = added / (frames_ + added);
  for (std::size_t atom = 0; atom < means_.size(); ++atom) {
    squares_[atom] += added * run[atom].rms * run[atom].rms;
    for (int axis = 0; axis < 3; ++axis) {
      const double step = run[atom].mean[axis] - means_[atom][axis];
      means_[atom][axis] += share * step;
      squares_[atom] += frames_ * share * step * step;
    }
  }
  frames_ += added;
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

Motion measure_motion(const Files& files, const Trajectory& trajectory, const Fitting& fitting,
                      FrameSums& sums) {
  const FrameReader read = open_frames(files, trajectory);
  const std::size_t frame_bytes = stride_for(fitting.selection.size()) * sizeof(Position);
  const std::size_t batch = std::clamp<std::size_t>(
      std::min(batch_bytes, sums.most_frame_bytes()) / frame_bytes, 1, most_batch_frames);
  Fluctuations fluctuations(fitting.selection.size());
  std::vector<float> radii;
  for (std::span<const Frame> rest = trajectory.frames; !rest.empty();) {
    const std::span<const Frame> frames = rest.first(std::min(batch, rest.size()));
    fluctuations.add(measure_batch(read, frames, fitting, sums, radii), frames.size());
    rest = rest.subspan(frames.size());
  }
  return {fluctuations.result(), std::move(radii)};
}

}  // namespace traygrid::md
