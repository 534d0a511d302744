// A simulation that is restarted from a checkpoint writes some times again, and then the later frames are the
// ones that it went on from. A clock that begins anew is another matter: replicas have the same times, and
// all their frames count, unless their positions show them to be copies.
#include "kernels/formats/molecules/run.hpp"

#include <algorithm>
#include <mutex>
#include <span>
#include <utility>

#include "common/base/error.hpp"

namespace traygrid::md {
namespace {

using Frames = std::span<const Frame>;

// Each format has its own unit of time.
bool share_a_clock(std::span<const Trajectory> files) {
  return std::ranges::all_of(files, [&](const Trajectory& file) {
    return file.format == files[0].format &&
           std::ranges::all_of(file.frames, [](const Frame& frame) { return frame.time.has_value(); });
  });
}

// Says whether that changed their order.
bool sort_by_time(std::vector<Trajectory>& files) {
  const auto start = [](const Trajectory& file) { return *file.frames.front().time; };
  std::vector<double> starts(files.size());
  std::ranges::transform(files, starts.begin(), start);
  if (std::ranges::is_sorted(starts)) return false;
  std::ranges::sort(starts);
  if (std::ranges::adjacent_find(starts) != starts.end()) return false;
  std::ranges::sort(files, {}, start);
  return true;
}

class Splicer {
 public:
  Splicer(FrameReader read, bool has_clock) : read_(std::move(read)), has_clock_(has_clock) {}

  std::vector<Frame> splice(Frames rest) {
    while (!rest.empty()) {
      const auto last = std::ranges::adjacent_find(rest, [&](const Frame& one, const Frame& next) {
        return next.file != one.file || (has_clock_ && next.time <= one.time);
      });
      const Frames stretch(rest.begin(), last == rest.end() ? last : last + 1);
      add(stretch);
      rest = rest.subspan(stretch.size());
    }
    return std::move(kept_);
  }

 private:
  Frames current() const { return Frames(kept_).subspan(clock_start_); }

  // A frame that cannot be read is refused later, if it is needed.
  bool are_copies(const Frame& one, const Frame& other) const try {
    return read_(one) == read_(other);
  } catch (const Error& error) {
    if (error.retry_can_help()) throw;
    return false;
  }

  bool goes_on(Frames stretch) const {
    if (kept_.empty() || !has_clock_) return false;
    const double start = *stretch[0].time;
    if (start > *kept_.back().time) return true;
    if (stretch.size() == 1) return start > *current()[0].time;
    if (start > *current()[0].time && start > *stretch[1].time - start) return true;
    // Replicas may start from the same positions, so the last time that both have decides.
    const auto end = std::ranges::upper_bound(stretch, kept_.back().time, {}, &Frame::time);
    const auto twin = std::ranges::lower_bound(current(), end[-1].time, {}, &Frame::time);
    return twin->time == end[-1].time && are_copies(*twin, end[-1]);
  }

  void add(Frames stretch) {
    if (!goes_on(stretch)) {
      if (!kept_.empty() && kept_.back().file != stretch[0].file && are_copies(kept_.back(), stretch[0]))
        kept_.pop_back();
      clock_start_ = kept_.size();
      kept_.insert(kept_.end(), stretch.begin(), stretch.end());
      return;
    }
    const auto first = std::ranges::lower_bound(current(), stretch[0].time, {}, &Frame::time);
    const std::vector<Frame> earlier(first, current().end());
    kept_.resize(kept_.size() - earlier.size());
    std::ranges::set_union(stretch, earlier, std::back_inserter(kept_), {}, &Frame::time, &Frame::time);
  }

  FrameReader read_;
  bool has_clock_;
  std::vector<Frame> kept_;
  std::size_t clock_start_ = 0;  // From this frame on, the times of those that are kept rise.
};

void count_places(std::vector<Frame>& frames) {
  for (std::size_t place = 0; place < frames.size(); ++place) frames[place].place = place;
}

}  // namespace

Run concatenate(std::vector<Trajectory> files) {
  Run run{.atoms = files.at(0).atoms};
  for (std::size_t index = 0; index < files.size(); ++index) {
    Trajectory& file = files[index];
    if (file.atoms != run.atoms) {
      throw bad_input("{} has {} atoms, but {} has {}: the parts of a run must have the same atoms",
                      file.name, file.atoms, files[0].name, run.atoms);
    }
    if (run.frames.size() + file.frames.size() > most_frames)
      throw bad_input("with {}, the run has more than {} frames: thin it out", file.name, most_frames);
    for (Frame frame : std::exchange(file.frames, {})) {
      frame.file = index;
      run.frames.push_back(frame);
    }
    std::ranges::move(std::exchange(file.warnings, {}), std::back_inserter(run.warnings));
    run.unpacking_bytes += file.unpacking_bytes;
  }
  run.files = std::move(files);
  count_places(run.frames);
  return run;
}

Run join_parts(const Files& inputs, std::vector<Trajectory> files) {
  const bool has_clock = share_a_clock(files);
  const bool were_sorted = has_clock && sort_by_time(files);
  Run run = concatenate(std::move(files));
  if (were_sorted) {
    run.warnings.push_back(
        fmt::format("the parts were put in the order of their times, from {} to {}; --no-splice leaves them",
                    run.files.front().name, run.files.back().name));
  }
  const std::size_t all = run.frames.size();
  run.frames = Splicer(open_frames(inputs, run), has_clock).splice(run.frames);
  count_places(run.frames);
  if (run.frames.size() < all) {
    run.warnings.push_back(fmt::format(
        "{} of the {} frames were written again after a restart, and count once; --no-splice keeps them all",
        all - run.frames.size(), all));
  }
  return run;
}

// A file is opened when it is first read, because a pack has only those that hold its frames.
FrameReader open_frames(const Files& inputs, const Run& run) {
  struct Readers {
    std::mutex mutex;
    std::vector<FrameReader> of_files;
  };
  const auto readers = std::make_shared<Readers>();
  readers->of_files.resize(run.files.size());
  return [&inputs, files = run.files, readers](const Frame& frame) {
    FrameReader& read = readers->of_files.at(frame.file);
    if (const std::scoped_lock lock(readers->mutex); !read) read = open_frames(inputs, files[frame.file]);
    return read(frame);
  };
}

}  // namespace traygrid::md
