#include "kernels/pet/reconstruction.hpp"

namespace traygrid::pet {
namespace {

// The events are kept, or read anew each time, in pieces of this many of a subset.
constexpr std::uint64_t piece_records = 8 * batch_rays;

}  // namespace

Image gains_of(Image sensitivity) {
  for (float& value : sensitivity) value = value > 0 ? 1 / value : 0;
  return sensitivity;
}

Reconstruction::Reconstruction(Engine& engine, const Setup& setup, EventFile file)
    : engine_(engine), setup_(setup), file_(std::move(file)), blur_(setup.grid, setup.blur_mm) {}

void Reconstruction::forget_events() {
  kept_.clear();
  kept_rays_ = 0;
}

void Reconstruction::set_image(const Image& image) {
  engine_.write(Volume::image, image);
  blur_.apply(engine_, Volume::image, Volume::blurred);
}

Tally Reconstruction::measure(Records records, int first_subset) {
  Tally tally;
  for (int subset = first_subset; subset < setup_.subsets; ++subset)
    tally +=
        visit_subset(records, subset, [&](Batch& batch) { return engine_.project(Volume::blurred, batch); });
  return tally;
}

Tally Reconstruction::expect(Records records, int subset) {
  engine_.clear(Volume::scratch);
  const Tally tally = visit_subset(records, subset, [&](Batch& batch) {
    const Fit fit = engine_.project(Volume::blurred, batch);
    engine_.back_project(batch, Volume::scratch);
    return fit;
  });
  blur_.apply(engine_, Volume::scratch, Volume::sums);
  return tally;
}

Image Reconstruction::counts() {
  Image counts = engine_.read(Volume::sums);
  std::ranges::transform(counts, image(), counts.begin(), std::multiplies());
  return counts;
}

void Reconstruction::maximise(float factor) {
  engine_.update(factor);
  blur_.apply(engine_, Volume::image, Volume::blurred);
}

Tally Reconstruction::iterate() {
  const Records records{0, setup_.events.records};
  Tally all = measure(records, 1);
  for (int subset = 0; subset < setup_.subsets; ++subset) {
    const Tally tally = expect(records, subset);
    if (subset == 0) all += tally;
    if (const auto factor = subset_factor(all, tally)) maximise(*factor);
  }
  return all;
}

Tally Reconstruction::visit_subset(Records records, int subset, const BatchVisitor& visit) {
  const std::uint64_t length = piece_records * setup_.subsets;
  Tally tally;
  for (std::uint64_t first = records.first; first < records.end; first += length)
    tally += visit_piece({first, std::min(first + length, records.end)}, subset, visit);
  return tally;
}

Tally Reconstruction::visit_piece(Records records, int subset, const BatchVisitor& visit) {
  const std::pair key(records.first, subset);
  if (const auto found = kept_.find(key); found != kept_.end()) {
    Tally tally = found->second.tally;
    for (const auto& batch : found->second.batches) tally.fit += visit(*batch);
    return tally;
  }

  const bool has_room = kept_rays_ + records.size() / setup_.subsets <= engine_.room_rays();
  Piece piece;
  Fit fit;
  std::size_t held_rays = 0;
  std::vector<Ray> rays;
  const auto flush = [&] {
    std::unique_ptr<Batch> batch = engine_.hold(rays);
    fit += visit(*batch);
    if (has_room) piece.batches.push_back(std::move(batch));
    held_rays += rays.size();
    rays.clear();
  };
  read_events(file_, setup_.events, records, {subset, setup_.subsets},
              [&](const Line& line, bool is_delayed) {
                ++(is_delayed ? piece.tally.delayed : piece.tally.prompts);
                if (is_delayed || !setup_.accepts(line)) return;
                if (const auto ray = trace(line, setup_.grid)) rays.push_back(*ray);
                if (rays.size() == batch_rays) flush();
              });
  if (!rays.empty()) flush();

  const Tally tally{piece.tally.prompts, piece.tally.delayed, fit};
  if (has_room) {
    kept_.emplace(key, std::move(piece));
    kept_rays_ += held_rays;
  }
  return tally;
}

}  // namespace traygrid::pet
