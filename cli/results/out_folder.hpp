// A folder that a job's results are fetched to. Nothing in it is destroyed unless that is asked for, but for
// this job's own files that are out of date and that nobody has edited.
//
// A pack's files are recorded after its old ones have gone, and before the new ones are written. So whenever
// a fetch is killed, the record names every file of the job, and the next fetch can go on.
#pragma once

#include <set>
#include <stop_token>

#include "cli/results/record.hpp"
#include "common/results/pack_files.hpp"
#include "common/results/replaced_folder.hpp"

namespace traygrid::cli {

// Makes the folder. Throws bad_input if results could not be written there.
void prepare_out_folder(const std::filesystem::path& folder);

class OutFolder {
 public:
  // Waits for any other fetch to this folder. With `overwrite`, what is in the way is deleted, and not moved.
  OutFolder(std::filesystem::path folder, bool overwrite, const std::stop_token& stop);
  OutFolder(const OutFolder&) = delete;
  OutFolder& operator=(const OutFolder&) = delete;
  // Completes the record, and says what was moved.
  ~OutFolder();

  const std::filesystem::path& path() const { return folder_; }

  // Takes the results of any job away, but for the files that `in_use` have as their `path`.
  void vacate(std::span<const File> in_use);
  // Does so unless they are of `job`, which then has the folder. `outputs` are those of an app. Where there
  // is no record, `seems_ours` decides.
  void begin(const RecordedJob& job, std::span<const File> outputs, bool seems_ours);

  // For the files of one pack. It is empty if the file system here tells all names apart.
  ClaimPath new_claims() const;
  // Clears the way for the files of a pack, and gives those that are not there yet. Packs come in rising
  // order, and RecordedPack::top last.
  std::vector<File> make_way(std::int64_t pack, std::vector<File> files);

  // Where a file is until it is whole. A fetch that was cut off may have left parts of it there.
  std::filesystem::path draft_of(const std::string& name) const;
  void remove_drafts() const;

 private:
  void take_result(const std::string& name, const std::set<std::filesystem::path>& in_use);
  void retire(const RecordedFile& old);
  void prune(const std::string& name) const;

  std::filesystem::path folder_;
  std::filesystem::path work_;
  bool overwrite_;
  std::optional<DiskFile> lock_;
  bool confuses_names_;
  ReplacedFolder replaced_;
  std::optional<RecordUpdate> record_;
};

}  // namespace traygrid::cli
