// The hidden file in a folder of results that says whose they are, and what each file held when it was
// written. With it, a later fetch tells its own files from those that the user has edited or added.
//
// It has lines of JSON: the job, then each pack in rising order, then the files at the top. A fetch reads the
// old record and writes a new one side by side, so neither is ever in memory. The Python package reads and
// writes the same file.
#pragma once

#include <fstream>
#include <optional>

#include "common/os/disk.hpp"
#include "common/protocol/file.hpp"
#include "common/protocol/ids.hpp"

namespace traygrid::cli {

inline constexpr const char* record_name = ".fetched-by-traygrid";

// A number alone does not name a job: each grid and each local run counts from 1.
struct RecordedJob {
  int format = 1;
  JobId job;
  std::string name;
  std::string submitted_at;
  std::string grid;  // Its pin, or empty if the invite has none.

  bool is_same_as(const RecordedJob& other) const;
};
BOOST_DESCRIBE_STRUCT(RecordedJob, (), (format, job, name, submitted_at, grid))

struct RecordedFile {
  std::string name;
  std::vector<Part> parts;       // Each has a hash, unless the file is from a share.
  std::int64_t modified_at = 0;  // Of a file from a share, which goes by its size and this time.

  static RecordedFile of(const File& file);
  // Whether `path` is a plain file with these contents.
  bool is_at(const std::filesystem::path& path) const;
};
BOOST_DESCRIBE_STRUCT(RecordedFile, (), (name, parts, modified_at))

struct RecordedPack {
  static constexpr std::int64_t top = -1;  // Stands for packs.csv, or an app's outputs.

  std::int64_t pack = top;
  std::vector<RecordedFile> files;
};
BOOST_DESCRIBE_STRUCT(RecordedPack, (), (pack, files))

// Skips damaged lines, whose files then count as the user's.
class RecordLines {
 public:
  // Throws bad_input for a record of a later version.
  explicit RecordLines(const std::filesystem::path& path);

  // Nothing if there is no record.
  const std::optional<RecordedJob>& job() const { return job_; }
  // The next pack, unless it comes after `last`.
  std::optional<RecordedPack> next(std::int64_t last = RecordedPack::top);

 private:
  std::ifstream lines_;
  std::optional<RecordedJob> job_;
  std::optional<RecordedPack> ahead_;
};

// Writes the record of a fetch to `draft`. The packs that the fetch passes over keep their old lines.
class RecordUpdate {
 public:
  RecordUpdate(const std::filesystem::path& record, const std::filesystem::path& draft,
               const RecordedJob& job);

  // Gives the files that the old record has for this pack. Packs are asked for in the record's order.
  std::vector<RecordedFile> take_old(std::int64_t pack);
  void add(const RecordedPack& pack);

  // Completes a draft with the rest of the old record, and puts it in that one's place. It may be the draft
  // of a fetch that was killed, or absent.
  static void commit(const std::filesystem::path& record, const std::filesystem::path& draft);

 private:
  void write_line(const std::string& json);

  RecordLines old_;
  DiskFile draft_;
  std::uint64_t size_ = 0;
};

}  // namespace traygrid::cli
