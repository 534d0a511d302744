// Follows an HDF5 file. Each look opens it anew, and takes no lock that could hinder its writer.
//
// A dataset's size does not say which frames are written: it may have been lengthened beforehand, or made
// whole. So frames count up to the last one that shows something, and any that may have been incomplete is
// read again.
#include <algorithm>
#include <filesystem>

#include "cli/live/growing_scan.hpp"
#include "cli/submit/writers.hpp"
#include "kernels/apps/tomography/scan/hdf5_search.hpp"
#include "kernels/host/local_files.hpp"

namespace traygrid::cli {
namespace {

class GrowingFiles final : public Files {
 public:
  bool is_file(const std::string& name) const override { return LocalFiles().is_file(name); }
  bool is_folder(const std::string& name) const override { return LocalFiles().is_folder(name); }
  std::vector<std::string> list(const std::string& folder) const override {
    return LocalFiles().list(folder);
  }
  std::unique_ptr<Source> open(const std::string& name) const override {
    return std::make_unique<GrowingSource>(local_path(name));
  }

 private:
  class GrowingSource final : public Source {
   public:
    explicit GrowingSource(const std::filesystem::path& path) : path_(path), file_(open_local_file(path)) {}

    std::uint64_t size() const override {
      std::error_code removed;
      const std::uint64_t now = std::filesystem::file_size(path_, removed);
      return removed ? file_->size() : now;
    }
    void read(std::uint64_t offset, std::span<std::byte> bytes) const override { file_->read(offset, bytes); }

   private:
    std::filesystem::path path_;
    std::unique_ptr<Source> file_;
  };
};

// The frames of one dataset.
class GrowingDataset {
 public:
  explicit GrowingDataset(bool (Frame::*looks_unwritten)() const) : looks_unwritten_(looks_unwritten) {}

  // Whether the frames that were sent are gone, as when a scan is begun again under its old name.
  bool was_replaced(const std::shared_ptr<const ImageStack>& stack) const {
    if ((stack ? stack->shape().images : 0) < std::ssize(sent_)) return true;
    if (!witness_) return false;
    bool differs = false;
    read_frames(runs_of(stack, {witness_->image}),
                [&](std::size_t /*run*/, int /*image*/, const Frame& frame) {
                  differs = digest_of(frame) != witness_->digest;
                });
    return differs;
  }
  void forget() { *this = GrowingDataset(looks_unwritten_); }

  // Finds the last frame that shows something, and returns how many there are up to that.
  int count_written(const std::shared_ptr<const ImageStack>& stack) {
    int end = stack->shape().images;
    if (end < std::ssize(sent_)) forget();
    for (int image = end - 1; written_ < end; image = (written_ + end) / 2) {
      read_frames(runs_of(stack, {image}), [&](std::size_t /*run*/, int /*image*/, const Frame& frame) {
        if ((frame.*looks_unwritten_)()) {
          end = image;
        } else {
          written_ = image + 1;
        }
      });
    }
    return written_;
  }

  // Returns the numbers of the first `count` frames. With `doubts_all`, any of them may yet change.
  std::vector<int> send(const std::shared_ptr<const ImageStack>& stack, int count, bool doubts_all,
                        bool is_last, FrameSender& sender) {
    sent_.resize(std::max<std::size_t>(sent_.size(), count));
    std::vector<int> due;
    for (int image = 0; image < count; ++image) {
      const Sent& sent = sent_[image];
      if (sent.frame < 0 || (sent.digest && is_last) || (sent.was_newest && !is_newest(image)))
        due.push_back(image);
    }
    read_frames(runs_of(stack, due), [&](std::size_t /*run*/, int image, Frame frame) {
      const Sent before = sent_[image];
      const bool is_doubtful = doubts_all || is_newest(image) || frame.is_uniform();
      std::optional<std::size_t> digest;
      if (is_doubtful || before.digest) digest = digest_of(frame);
      if (!is_doubtful && (!witness_ || image + 2 == written_)) witness_ = {image, digest_of(frame)};
      const int number =
          before.digest && before.digest == digest ? before.frame : sender.add(std::move(frame));
      sent_[image] = {number, is_newest(image), is_doubtful ? digest : std::nullopt};
    });
    std::vector<int> frames(count);
    std::ranges::transform(std::span(sent_).first(count), frames.begin(), &Sent::frame);
    return frames;
  }

 private:
  struct Sent {
    int frame = -1;
    bool was_newest = false;
    std::optional<std::size_t> digest;  // Only a frame that may have been incomplete has one.
  };

  // A frame that is sure to be complete, and so must stay as it is.
  struct Witness {
    int image = 0;
    std::size_t digest = 0;
  };

  static std::size_t digest_of(const Frame& frame) { return std::hash<std::string>()(frame.bytes); }
  bool is_newest(int image) const { return image + 1 >= written_; }

  bool (Frame::*looks_unwritten_)() const;
  int written_ = 0;
  std::vector<Sent> sent_;
  std::optional<Witness> witness_;
};

bool has_key(const Sighting& seen, int frame, fbp::ImageKey key) {
  if (seen.keys.empty()) return key == fbp::ImageKey::projection;
  return frame < std::ssize(seen.keys) && seen.keys[frame] == static_cast<int>(key);
}

int count_views(const Sighting& seen, Range frames) {
  int views = 0;
  for (int frame = frames.first; frame < frames.end; ++frame)
    views += static_cast<int>(has_key(seen, frame, fbp::ImageKey::projection));
  return views;
}

class GrowingHdf5File final : public GrowingScan {
 public:
  explicit GrowingHdf5File(FileAndPath place) : place_(std::move(place)), places_{place_.file} {}

  std::vector<std::string> places() const override { return places_; }

  void look(const Stamps& /*stamps*/, bool is_last, FrameSender& sender, Sighting& seen) override {
    const bool is_open = look_at_writers(seen.writer);
    const bool knew_places = std::exchange(knows_places_, false);
    const Hdf5File file(files_, place_.file, is_open || !knew_places);
    const fbp::ScanPaths paths = fbp::find_scan_paths(file, place_.file, place_.path);
    if (!paths.frames || file.sizes(*paths.frames).size() != 3)
      throw bad_input("{} has no stack of views", place_.file);
    Sighting now{.writer = seen.writer};
    if (paths.keys) now.keys = file.numbers(*paths.keys);
    now.contents.angles = fbp::read_angles(file, place_.file, paths.angles).value_or(fbp::AngleList());
    now.contents.setting = fbp::read_setting(file, *paths.frames);
    const auto darks = fbp::read_images(file, paths.darks);
    const auto flats = fbp::read_images(file, paths.flats);
    const auto frames = fbp::read_images(file, paths.frames);
    // A linked file has a writer of its own, who must be looked at before its frames are.
    const std::vector<std::string> used = file.files_used();
    knows_places_ = true;
    if (std::exchange(places_, used) != used || !knew_places) return look({}, is_last, sender, seen);

    if (frames_.was_replaced(frames)) {
      for (GrowingDataset* dataset : {&frames_, &flats_, &darks_}) dataset->forget();
      was_open_for_swmr_ = was_open_for_swmr_ && is_open;
    }
    // Flats and darks are few, and may be taken again, so the last look reads them all.
    const auto send_fields = [&](GrowingDataset& dataset, const std::shared_ptr<const ImageStack>& stack) {
      if (!stack) return std::vector<int>();
      const int written = dataset.count_written(stack);
      return dataset.send(stack, is_open ? written : stack->shape().images, true, is_last, sender);
    };
    now.contents.darks = send_fields(darks_, darks);
    now.contents.flats = send_fields(flats_, flats);
    if (frames && !(paths.keys && now.keys.empty())) {
      const int count = count_frames(frames, is_open, now);
      // Each source of a virtual dataset may have its own writer, for its own part of each frame.
      sort_frames(frames_.send(frames, count, is_open && file.is_virtual(*paths.frames), is_last, sender),
                  now);
    }
    seen = std::move(now);
  }

 private:
  // Returns whether any file is marked as open. Throws bad_input if one cannot be read now.
  bool look_at_writers(Writer& writer) {
    bool is_open = false;
    writer = was_open_for_swmr_ ? Writer::has_finished : Writer::has_closed;
    for (const std::string& name : places_) {
      const Writers writers = writers_of(local_path(name).string());
      if (writers == Writers::some) writer = Writer::at_work;
      const std::optional<Hdf5State> state = state_of_hdf5(*files_.open(name));
      if (!state) throw bad_input("{} is not an HDF5 file", name);
      if (state != Hdf5State::closed && writer != Writer::at_work)
        writer = writers == Writers::none ? Writer::dead : Writer::elsewhere;
      is_open |= state != Hdf5State::closed;
      was_open_for_swmr_ |= state == Hdf5State::open_with_swmr;
      if (state != Hdf5State::open_with_swmr &&
          (writers == Writers::some || (state == Hdf5State::open && writers != Writers::none)))
        throw bad_input("{} is being written without SWMR, so it cannot be read until it is closed", name);
    }
    return is_open;
  }

  // A closed file is taken whole, as it would be without --follow, unless many views were never written.
  int count_frames(const std::shared_ptr<const ImageStack>& frames, bool is_open, Sighting& seen) {
    constexpr int views_for_each_blank = 20;
    const int all = frames->shape().images;
    const int written = frames_.count_written(frames);
    const int views = count_views(seen, {0, std::max(all, static_cast<int>(seen.keys.size()))});
    const int count =
        !is_open && count_views(seen, {written, all}) * views_for_each_blank <= views ? all : written;
    if (views > count_views(seen, {0, count})) seen.room_for_views = views;
    return count;
  }

  // Flats and darks among the frames go before those of datasets of their own.
  static void sort_frames(const std::vector<int>& frames, Sighting& seen) {
    fbp::Contents& contents = seen.contents;
    std::vector<int> flats;
    std::vector<int> darks;
    for (int index = 0; index < std::ssize(frames); ++index) {
      if (has_key(seen, index, fbp::ImageKey::projection)) contents.views.push_back(frames[index]);
      if (has_key(seen, index, fbp::ImageKey::dark)) darks.push_back(frames[index]);
      if (!has_key(seen, index, fbp::ImageKey::flat)) continue;
      flats.push_back(frames[index]);
      contents.flat_places.push_back(static_cast<int>(contents.views.size()));
    }
    if (!flats.empty()) contents.flats = flats;
    if (!darks.empty()) contents.darks = darks;
  }

  FileAndPath place_;
  std::vector<std::string> places_;  // The file, and those that it links to.
  bool knows_places_ = false;
  GrowingFiles files_;
  bool was_open_for_swmr_ = false;
  // A file may be filled with any number beforehand, but simulated flats and darks are uniform too.
  GrowingDataset frames_{&Frame::is_uniform};
  GrowingDataset flats_{&Frame::is_zero};
  GrowingDataset darks_{&Frame::is_zero};
};

}  // namespace

std::unique_ptr<GrowingScan> growing_hdf5_file(const FileAndPath& place) {
  return std::make_unique<GrowingHdf5File>(place);
}

fbp::AngleList read_growing_angles(const FileAndPath& place) {
  const GrowingFiles files;
  const Hdf5File file(files, place.file, state_of_hdf5(*files.open(place.file)) == Hdf5State::open_with_swmr);
  return *fbp::read_angles(file, place.file, place.path);
}

}  // namespace traygrid::cli
