// Follows a folder of TIFFs. The reader of finished folders sorts them, but is shown only those that are
// whole.
#include <algorithm>

#include "cli/live/growing_scan.hpp"
#include "cli/submit/writers.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/host/local_files.hpp"

namespace traygrid::cli {
namespace {

// Where nobody can tell whether a file is open, it must have stayed the same for so long.
constexpr std::chrono::milliseconds settling_time{300};

struct TiffFile {
  std::string stamp;
  std::chrono::steady_clock::time_point stamped_at;
  int images = 0;           // It is 0 until the file is whole.
  std::string fault;        // Why it cannot be read, although nobody is writing it.
  std::vector<int> frames;  // Their numbers, once they are sent.
};

using TiffFiles = std::map<std::string, TiffFile>;

class WholeTiffs final : public Files {
 public:
  explicit WholeTiffs(const TiffFiles& files) : files_(files) {}

  bool is_file(const std::string& name) const override { return LocalFiles().is_file(name); }
  bool is_folder(const std::string& name) const override { return LocalFiles().is_folder(name); }
  std::unique_ptr<Source> open(const std::string& name) const override { return LocalFiles().open(name); }
  std::vector<std::string> list(const std::string& folder) const override {
    std::vector<std::string> names;
    for (const auto& [name, file] : files_) {
      if (file.images > 0 && folder_prefix(name) == folder + '/') names.push_back(name);
    }
    return names;
  }

 private:
  const TiffFiles& files_;
};

// Sorting the files takes only the number of their images, which saves opening them all at every look.
class ImageCount final : public ImageStack {
 public:
  explicit ImageCount(int images) : images_(images) {}

  Shape shape() const override { return {images_}; }
  Block block() const override { return {}; }
  void read(Range /*images*/, Range /*rows*/, std::span<float> /*pixels*/) const override {
    throw std::logic_error("a count of images has no pixels");
  }

 private:
  int images_;
};

class GrowingFolder final : public GrowingScan {
 public:
  GrowingFolder(std::string folder, std::vector<std::string> excluded)
      : folder_(std::move(folder)), excluded_(std::move(excluded)) {}

  std::vector<std::string> places() const override { return {folder_}; }

  void look(const Stamps& stamps, bool /*is_last*/, FrameSender& sender, Sighting& seen) override {
    seen.writer = take_stock(stamps);
    const auto count_images = [&](const Files& /*files*/, const std::vector<std::string>& names) {
      int images = 0;
      for (const std::string& name : names) images += files_.at(name).images;
      return std::make_shared<ImageCount>(images);
    };
    const fbp::Recording recording = fbp::read_tiff_folder(whole_, folder_, excluded_, count_images);
    const bool has_both_fields = recording.flats.stack && recording.darks.stack;
    if (!has_both_fields && fbp::is_named_as_flat_or_dark(recording.projections.files.front()))
      throw bad_input("{} has only flats or darks, and no views", folder_);

    fbp::Contents contents;
    contents.darks = frames_of(recording.darks.files, sender);
    contents.flats = frames_of(recording.flats.files, sender);
    contents.views = frames_of(recording.projections.files, sender);
    contents.flat_places = recording.flats.places;
    contents.name_numbers = recording.name_numbers;
    contents.numbering_gap = recording.numbering_gap;
    for (const auto& [name, file] : files_) {
      if (!file.fault.empty()) contents.warnings.push_back("left out a file, since " + file.fault);
    }
    if (!has_both_fields && !recording.ignored_files.empty()) {
      contents.warnings.push_back(
          fmt::format("{} was ignored; if it is a flat or a dark, name it with --flat or --dark",
                      recording.ignored_files.front()));
    }
    seen.contents = std::move(contents);
  }

 private:
  Writer take_stock(const Stamps& stamps) {
    const auto now = std::chrono::steady_clock::now();
    Writer writer = Writer::unknown;
    std::erase_if(files_, [&](const auto& entry) { return !stamps.contains(entry.first); });
    for (const auto& [name, stamp] : stamps) {
      TiffFile& file = files_[name];
      if (file.stamp != stamp) file = {stamp, now};
      if (file.images > 0 || !file.fault.empty()) continue;
      const Writers writers = writers_of(name);
      const bool is_fresh = writers == Writers::unknown && now - file.stamped_at < settling_time;
      if (writers == Writers::some) writer = Writer::at_work;
      if (is_fresh && writer != Writer::at_work) writer = Writer::elsewhere;
      if (writers == Writers::some || is_fresh) continue;
      try {
        file.images = open_tiffs(whole_, {name})->shape().images;
      } catch (const Error& error) {
        file.fault = error.what();
      }
    }
    return writer;
  }

  // Sends those that have not been sent as they are now.
  std::vector<int> frames_of(const std::vector<std::string>& names, FrameSender& sender) {
    std::vector<FrameRun> runs;
    std::vector<TiffFile*> owners;
    for (const std::string& name : names) {
      TiffFile& file = files_.at(name);
      for (auto image = static_cast<int>(file.frames.size()); image < file.images; ++image) {
        runs.push_back({[&] { return open_tiffs(whole_, {name}); }, {image, image + 1}});
        owners.push_back(&file);
      }
    }
    read_frames(runs, [&](std::size_t run, int /*image*/, Frame frame) {
      owners[run]->frames.push_back(sender.add(std::move(frame)));
    });
    std::vector<int> frames;
    for (const std::string& name : names)
      std::ranges::copy(files_.at(name).frames, std::back_inserter(frames));
    return frames;
  }

  std::string folder_;
  std::vector<std::string> excluded_;
  TiffFiles files_;
  WholeTiffs whole_{files_};
};

}  // namespace

std::unique_ptr<GrowingScan> growing_folder(const std::string& folder, std::vector<std::string> excluded) {
  return std::make_unique<GrowingFolder>(folder, std::move(excluded));
}

}  // namespace traygrid::cli
