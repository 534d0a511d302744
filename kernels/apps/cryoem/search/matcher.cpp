#include "kernels/apps/cryoem/search/matcher.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "kernels/devices/parallel.hpp"

namespace traygrid::cryoem {
namespace {

constexpr std::size_t least_group = 32;

// Threads that are woken for little work go on spinning, and slow those that read the next images.
int threads_for(std::size_t pairs, const Engine& engine) {
  constexpr std::size_t pairs_for_each_thread = 1 << 13;
  return static_cast<int>(std::clamp<std::size_t>(pairs / pairs_for_each_thread, 1, engine.threads()));
}

}  // namespace

std::vector<Pose> poses_of(const std::vector<Rotation>& views) {
  std::vector<Pose> poses(views.size());
  for (int i = 0; i < std::ssize(views); ++i) poses[i] = {.rotation = views[i], .reference = i};
  return poses;
}

Matcher::Matcher(Engine& engine, const SearchGrid& grid, const Spectra& model, std::vector<Pose> views,
                 const Noise& noise, Precision precision)
    : engine_(engine),
      grid_(grid),
      views_(std::move(views)),
      noise_(noise),
      transforms_(engine),
      images_{Lattice::padded(model.lattice.box, grid.rings + 1, false)},
      points_(image_ring_points(grid)),
      powers_(grid.rings * views_.size()),
      samples_(engine.sizes().searchers) {
  for (int i = 0; i < points_.count(); ++i)
    points_.ice[i] = noise.ice_at(static_cast<int>(std::lround(std::hypot(points_.x[i], points_.y[i]))));
  if (precision == Precision::fast) correlator_ = make_tensor_correlator(engine, grid, model.lattice.box);
  if (!correlator_) correlator_ = make_portable_correlator(engine, grid, model.lattice.box);

  for (int place = 0; place < grid.angles; ++place) {
    const double angle = ring_angle(grid, place / ring_classes);
    turns_.push_back(Rotation::about(
        {0, 0, (place % 2 == 0 ? angle : -angle) + (place / 2 % 2 == 0 ? 0 : std::numbers::pi)}));
  }
  while (std::ssize(series_) < engine.threads()) series_.emplace_back(grid.angles);

  const int references = static_cast<int>(views_.size());
  const std::size_t fitting = engine.sizes().batch_floats / grid.shifts() / grid.angles;
  const auto most = static_cast<int>(
      std::min<std::size_t>(std::max(fitting, least_group), engine.sizes().batch_references));
  const int groups = (references + most - 1) / most;
  const int each = (references + groups - 1) / groups;
  for (int first = 0; first < references; first += each)
    add_group(model, first, std::min(each, references - first), ring_weights(grid, noise.weights));
}

void Matcher::add_group(const Spectra& model, int first, int count, const Shells& weights) {
  const Points points = reference_ring_points(grid_);
  Shots shots;
  for (const Pose& view : std::span(views_).subspan(first, count)) {
    shots.shots.push_back(shot_of({}, view, 0, model.lattice));
    shots.planes.push_back(plane_of(view.rotation, model.lattice));
  }
  const std::size_t floats_each = static_cast<std::size_t>(points.count()) * spectrum_floats;
  Array& projected = reserve(engine_, samples_[0], count * floats_each);
  engine_.project(model, shots, points, projected);
  const std::vector<float> samples = download(projected, count * floats_each);

  const std::size_t rings = grid_.rings;
  Coefficients coefficients{count, std::vector<float>(grid_.angles * rings * count), rings};
  parallel_for(engine_.threads(), grid_.rings, [&](std::size_t ring, int thread) {
    RingSeries& series = series_[thread];
    for (int reference = 0; reference < count; ++reference) {
      const float power = series.fit(&samples[reference * floats_each + ring * grid_.angles]);
      powers_[ring * views_.size() + first + reference] = weights[ring] * power;
      for (int m = 0; m < grid_.angles / 2; ++m) {
        const std::size_t harmonic = m % 2 * grid_.quarter() + m / 2;
        float* own = &coefficients.values[((harmonic * rings + ring) * count + reference) * 2];
        own[0] = weights[ring] * series.cosine(m);
        own[1] = weights[ring] * series.sine(m);
      }
    }
  });

  std::vector<float> packed = correlator_->pack(coefficients);
  reference_floats_ += packed.size();
  if (reference_floats_ <= engine_.sizes().reference_floats) {
    groups_.push_back({first, count, upload(engine_, packed)});
  } else {
    groups_.push_back({first, count, nullptr, std::move(packed)});
  }
}

const Array& Matcher::on_device(const Group& group) {
  if (group.resident) return *group.resident;
  reserve(engine_, visitor_, group.on_host.size()).write(0, group.on_host);
  return *visitor_;
}

std::vector<Pose> Matcher::match(std::span<const Particle> chunk, const Array& pixels, int best) {
  best = std::min(best, static_cast<int>(views_.size()));
  transforms_.forward(pixels, static_cast<int>(chunk.size()), images_);
  std::vector<Pose> rankings(chunk.size() * best);
  const std::size_t floats_each = static_cast<std::size_t>(grid_.shifts()) * grid_.angles *
                                  std::max(grid_.rings, groups_.front().count) /
                                  correlator_->values_in_float();
  const std::size_t most = std::max<std::size_t>(engine_.sizes().batch_floats / floats_each, 1);
  const auto batches = static_cast<int>((chunk.size() + most - 1) / most);
  parallel_for(engine_.sizes().searchers, batches, [&](int batch, int searcher) {
    const std::size_t first = chunk.size() * batch / batches;
    const std::size_t count = chunk.size() * (batch + 1) / batches - first;
    match_batch(chunk.subspan(first, count), static_cast<int>(first),
                std::span(rankings).subspan(first * best, count * best), searcher);
  });
  return rankings;
}

void Matcher::match_batch(std::span<const Particle> batch, int first_image, std::span<Pose> rankings,
                          int searcher) {
  const int images = static_cast<int>(batch.size());
  const std::size_t best = rankings.size() / batch.size();
  correlator_->take_harmonics(sample_rings(batch, first_image, searcher), images, searcher);
  std::vector<Peak> peaks;  // [reference][image]
  peaks.reserve(views_.size() * images);
  for (const Group& group : groups_) {
    const std::vector<Peak> more = correlator_->find_peaks(on_device(group), group.count, searcher);
    peaks.insert(peaks.end(), more.begin(), more.end());
  }
  const int parts = threads_for(peaks.size(), engine_);
  parallel_for(parts, parts, [&](int part, int /*thread*/) {
    std::vector<std::pair<float, int>> scores(views_.size());
    for (std::size_t image = batch.size() * part / parts; image < batch.size() * (part + 1) / parts;
         ++image) {
      const std::vector<float> norms = norms_of(batch[image].ctf);
      for (int i = 0; i < std::ssize(scores); ++i)
        scores[i] = {peaks[i * batch.size() + image].height / norms[i], i};
      const auto chosen = std::span(scores).first(best);
      std::ranges::partial_sort(scores, scores.begin() + std::ssize(chosen), std::greater(),
                                &std::pair<float, int>::first);
      for (std::size_t place = image * best; const auto& [score, reference] : chosen) {
        rankings[place] = pose_at(peaks[reference * batch.size() + image], reference, batch[image].pose);
        rankings[place++].score = score;
      }
    }
  });
}

const Array& Matcher::sample_rings(std::span<const Particle> batch, int first_image, int searcher) {
  Shots shots;
  for (const Particle& particle : batch) {
    const Pose centring{.origin_x = -particle.pose.origin_x,
                        .origin_y = -particle.pose.origin_y,
                        .reference = first_image + shots.count()};
    shots.shots.push_back(shot_of(particle.ctf, centring, 0, images_.lattice));
    shots.planes.push_back(plane_of({}, images_.lattice));
  }
  Array& samples = reserve(engine_, samples_[searcher], batch.size() * points_.count() * spectrum_floats);
  engine_.project(images_, shots, points_, samples);
  return samples;
}

// The length of each reference, as this transfer function would show it.
std::vector<float> Matcher::norms_of(const Ctf& ctf) const {
  const std::size_t references = views_.size();
  std::vector<float> norms(references, std::numeric_limits<float>::min());
  float* own = norms.data();
  for (int ring = 0; ring < grid_.rings; ++ring) {
    const float square = ctf.mean_square(static_cast<float>(ring + 1));
    const float gain = square / (1 + noise_.ice_at(ring + 1) * square);
    const float* powers = &powers_[ring * references];
#pragma omp simd
    for (std::size_t reference = 0; reference < references; ++reference)
      own[reference] += gain * powers[reference];
  }
#pragma omp simd
  for (std::size_t reference = 0; reference < references; ++reference)
    own[reference] = std::sqrt(own[reference]);
  return norms;
}

Pose Matcher::pose_at(const Peak& peak, int reference, const Pose& start) const {
  const int place = static_cast<int>(peak.place);
  const auto [x, y] = shift_at(grid_, place / grid_.angles);
  Pose pose = views_[reference];
  pose.rotation = turns_[place % grid_.angles] * pose.rotation;
  pose.origin_x = start.origin_x + static_cast<float>(x);
  pose.origin_y = start.origin_y + static_cast<float>(y);
  return pose;
}

}  // namespace traygrid::cryoem
