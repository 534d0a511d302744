#include "kernels/apps/pet/reconstruction.hpp"

#include <numeric>
#include <utility>

#include "kernels/apps/pet/batcher.hpp"
#include "kernels/devices/stretches.hpp"

namespace traygrid::pet {
namespace {

// The events are kept, or read anew each time, in pieces of this many of a subset.
constexpr std::uint64_t piece_records = 8 * batch_rays;

// Some events, and the rays of those that are used.
struct Run {
  void add(const Response& response, const Frame& frame, const Event& event) {
    if (!frame.holds(event)) return;
    ++(event.is_delayed ? tally.delayed : tally.prompts);
    if (event.is_delayed) return;
    if (const auto ray = response.trace_event(event, frame)) rays.push_back(*ray);
  }

  Tally tally;
  std::vector<Ray> rays;
};

// Gives `take` the runs in order. Text can only be read from its start, so one thread reads all of that.
void trace_events(const EventFile& file, const Response& response, const Frame& frame, Records records,
                  Subset subset, int threads, const std::function<void(Run&)>& take) {
  const Setup& setup = response.setup();
  if (setup.events.format == EventLayout::Format::text) {
    Run run;
    read_events(file, setup.events, records, subset, [&](const Event& event) {
      run.add(response, frame, event);
      if (run.rays.size() < Batcher::run_rays) return;
      take(run);
      run = {};
    });
    return take(run);
  }
  const std::vector<Records> parts = records.split(Batcher::run_rays * subset.count);
  const auto trace_part = [&](int part) {
    Run run;
    run.rays.reserve(Batcher::run_rays);
    read_events(file, setup.events, parts[part], subset,
                [&](const Event& event) { run.add(response, frame, event); });
    return run;
  };
  make_and_take(threads, static_cast<int>(parts.size()), trace_part, take);
}

}  // namespace

Image gains_of(Image sensitivity) {
  for (float& value : sensitivity) value = value > 0 ? 1 / value : 0;
  return sensitivity;
}

Image first_image(Image sensitivity, const Frame& frame) {
  const auto even = static_cast<float>(static_cast<double>(frame.events) /
                                       std::accumulate(sensitivity.begin(), sensitivity.end(), 0.0));
  for (float& value : sensitivity) value = value > 0 ? even : 0;
  return sensitivity;
}

double expected_counts(const Image& image, const Image& sensitivity) {
  double counts = 0;
  for (std::size_t voxel = 0; voxel < image.size(); ++voxel)
    counts += static_cast<double>(image[voxel]) * sensitivity[voxel];
  return counts;
}

Reconstruction::Reconstruction(Engine& engine, const Response& response, EventFile file, int threads)
    : engine_(engine),
      response_(response),
      setup_(response.setup()),
      file_(std::move(file)),
      threads_(threads),
      blur_(setup_.grid, setup_.blur_mm),
      frame_(Frame::whole(setup_.events)) {}

void Reconstruction::forget_events() {
  kept_.clear();
  kept_rays_ = 0;
}

void Reconstruction::set_frame(const Frame& frame) {
  if (std::exchange(frame_, frame).start_s != frame.start_s) forget_events();
}

void Reconstruction::set_image(const Image& image) {
  engine_.write(Volume::image, image);
  blur_.apply(engine_, Volume::image, Volume::blurred);
}

Tally Reconstruction::measure(const Stretches& records, int first_subset) {
  Tally tally;
  for (int subset = first_subset; subset < setup_.subsets; ++subset)
    tally +=
        visit_subset(records, subset, [&](Batch& batch) { return engine_.project(Volume::blurred, batch); });
  return tally;
}

Tally Reconstruction::expect(const Stretches& records, int subset) {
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
  const Stretches records{frame_.records};
  Tally all = measure(records, 1);
  for (int subset = 0; subset < setup_.subsets; ++subset) {
    const Tally tally = expect(records, subset);
    if (subset == 0) all += tally;
    if (const auto factor = subset_factor(all, tally)) maximise(*factor);
  }
  return all;
}

Tally Reconstruction::visit_subset(const Stretches& records, int subset, const BatchVisitor& visit) {
  Tally tally;
  for (const Records stretch : records) {
    for (const Records piece : stretch.split(piece_records * setup_.subsets))
      tally += visit_piece(piece, subset, visit);
  }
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
  Batcher batcher(engine_, threads_, setup_.flight.sigmas_per_mm(), [&](std::unique_ptr<Batch> batch) {
    fit += visit(*batch);
    if (has_room) piece.batches.push_back(std::move(batch));
  });
  trace_events(file_, response_, frame_, records, {subset, setup_.subsets}, threads_, [&](Run& run) {
    piece.tally += run.tally;
    held_rays += run.rays.size();
    batcher.add(std::move(run.rays));
  });
  batcher.flush();

  const Tally tally{piece.tally.prompts, piece.tally.delayed, fit};
  if (has_room) {
    kept_.emplace(key, std::move(piece));
    kept_rays_ += held_rays;
  }
  return tally;
}

}  // namespace traygrid::pet
