#include "kernels/apps/pet/frames.hpp"

#include <numbers>

#include "common/base/error.hpp"
#include "kernels/formats/number_list.hpp"

namespace traygrid::pet {
namespace {

constexpr std::size_t most_frames = 1000;
constexpr double most_half_lives = 40;

// What the times of a file's events show.
struct Timeline {
  void add(double time_s, bool is_delayed) {
    if (events++ > 0 && time_s != previous_s) tick_s = std::min(tick_s, std::abs(time_s - previous_s));
    previous_s = time_s;
    first_s = std::min(first_s, time_s);
    last_s = std::max(last_s, time_s);
    delayed += is_delayed ? 1 : 0;
  }

  // The last events came before the clock's next tick.
  double end_s() const { return last_s + tick_s; }

  std::uint64_t events = 0;
  double delayed = 0;
  double first_s = std::numeric_limits<double>::max();
  double last_s = std::numeric_limits<double>::lowest();
  double previous_s = 0;
  double tick_s = std::numeric_limits<double>::max();
};

// The part of a frame in which the scanner ran. A short silence at either end of the scan may be chance.
std::pair<double, double> recorded_part(const Frame& frame, const Timeline& scan) {
  constexpr double least_missing_events = 15;
  constexpr double least_missing_share = 0.005;
  const double start_s = std::clamp(scan.first_s, frame.start_s, frame.end_s);
  const double end_s = std::clamp(scan.end_s(), frame.start_s, frame.end_s);
  if (frame.events == 0) return {start_s, end_s};
  const double slack_s =
      (end_s - start_s) *
      std::max(least_missing_share, least_missing_events / static_cast<double>(frame.events));
  return {start_s - frame.start_s > slack_s ? start_s : frame.start_s,
          frame.end_s - end_s > slack_s ? end_s : frame.end_s};
}

// One over the mean share of the activity that is left between two times.
double decay_factor(double from_s, double to_s, double half_life_s) {
  if (half_life_s == 0 || to_s == from_s) return 1;
  const double rate = std::numbers::ln2 / half_life_s;
  return std::exp(rate * from_s) * rate * (to_s - from_s) / -std::expm1(-rate * (to_s - from_s));
}

void warn_of_frames(std::span<const Frame> frames, const Timeline& scan, Study& study) {
  std::uint64_t events = 0;
  int empty = 0;
  int cut = 0;
  int sparse = 0;
  for (const Frame& frame : frames) {
    events += frame.events;
    if (frame.events == 0) {
      ++empty;
      continue;
    }
    cut += frame.recorded_s < frame.end_s - frame.start_s ? 1 : 0;
    sparse += study.setup.subsets > 1 && frame.events < study.setup.subsets * least_subset_records ? 1 : 0;
  }
  std::string findings;
  if (events < scan.events)
    findings += fmt::format("; {} of its {} events are in no frame", scan.events - events, scan.events);
  if (empty > 0)
    findings += fmt::format("; {} of the frames had no event, and the image is zero there", empty);
  if (cut > 0)
    findings += fmt::format("; {} of the frames reached beyond it, and only the part within counts", cut);
  if (!findings.empty())
    study.warnings.push_back(
        fmt::format("the scan runs from {:.9g} to {:.9g} s{}", scan.first_s, scan.last_s, findings));
  if (sparse == 0) return;
  study.warnings.push_back(fmt::format(
      "{} of the frames had fewer than {} events for each subset, which makes an image spotty: use "
      "fewer --subsets and more --iterations",
      sparse, least_subset_records));
}

}  // namespace

std::vector<double> frame_bounds(const Params& params) {
  const auto text = find_param<std::string>(params, "frames");
  const auto half_life_s = find_param<double>(params, "half-life");
  if (!text && half_life_s)
    throw bad_option("half-life",
                     "corrects the activity in frames: give --frames too, such as 0,600 for one");
  if (!text) return {};
  std::vector<double> bounds = parse_number_list(*text);
  // Elsewhere, 4x30 means four frames of 30 seconds.
  const bool has_product =
      text->find_first_of("xX") != std::string::npos || text->find("×") != std::string::npos;
  if (has_product || bounds.size() < 2 ||
      std::ranges::adjacent_find(bounds, std::greater_equal()) != bounds.end()) {
    throw bad_option("frames",
                     fmt::format("must be the seconds at which the frames start, and then the last one's "
                                 "end, in rising order as in 0,30,60,180; not '{}'",
                                 excerpt(*text)));
  }
  if (bounds.size() - 1 > most_frames)
    throw bad_option("frames",
                     fmt::format("gives {} frames, but the most is {}", bounds.size() - 1, most_frames));
  if (half_life_s && bounds.back() - bounds.front() > most_half_lives * *half_life_s) {
    throw bad_option(
        "half-life",
        "would leave no activity in the last frame: give it in seconds, such as 6586 for fluorine-18");
  }
  return bounds;
}

std::vector<Frame> find_frames(const Params& params, const Files& inputs, Study& study) {
  const Setup& setup = study.setup;
  const std::vector<double> bounds = frame_bounds(params);
  if (bounds.empty()) return {Frame::whole(setup.events)};

  std::vector<Frame> frames;
  for (std::size_t i = 1; i < bounds.size(); ++i)
    frames.push_back({.start_s = bounds[i - 1], .end_s = bounds[i]});
  std::vector<double> delayed(frames.size());
  Timeline scan;
  const EventFile file{inputs, events_name(params), study.crystals};
  read_times(file, setup.events, [&](std::uint64_t record, double time_s, bool is_delayed) {
    scan.add(time_s, is_delayed);
    const auto number = std::ranges::upper_bound(bounds, time_s) - bounds.begin() - 1;
    if (number < 0 || number >= std::ssize(frames)) return;
    Frame& frame = frames[number];
    if (frame.events++ == 0) frame.records.first = record;
    frame.records.end = record + 1;
    delayed[number] += is_delayed ? 1 : 0;
  });
  if (scan.first_s >= scan.last_s)
    throw bad_option("frames",
                     fmt::format("needs events at different times, which {} lacks: leave it out", file.name));
  if (std::ranges::max(frames, {}, &Frame::events).events == 0) {
    throw bad_option("frames",
                     fmt::format("holds no event: it takes seconds, and {} runs from {:.9g} to {:.9g}",
                                 file.name, scan.first_s, scan.last_s));
  }

  for (std::size_t i = 0; i < frames.size(); ++i) {
    Frame& frame = frames[i];
    const auto [from_s, to_s] = recorded_part(frame, scan);
    frame.recorded_s = to_s - from_s;
    frame.decay_factor = decay_factor(from_s - bounds[0], to_s - bounds[0], setup.display.half_life_s);
    frame.randoms_share = setup.events.has_randoms() ? frame.recorded_s / setup.events.randoms_seconds
                                                     : delayed[i] / std::max(scan.delayed, 1.0);
  }
  study.figures["frames"] = static_cast<double>(frames.size());
  warn_of_frames(frames, scan, study);
  return frames;
}

}  // namespace traygrid::pet
