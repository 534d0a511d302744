#include "cli/fetch.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include "cli/results/download.hpp"
#include "cli/results/left_out.hpp"
#include "cli/results/merged_table.hpp"
#include "cli/results/out_folder.hpp"
#include "cli/results/unrecorded.hpp"
#include "cli/terminal/output.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/entries.hpp"
#include "common/os/flush.hpp"
#include "common/parallel.hpp"
#include "common/protocol/admin.hpp"
#include "common/protocol/base_types.hpp"
#include "common/protocol/shares.hpp"
#include "common/results/packs_csv.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

constexpr int most_tries = 5;
constexpr const char* merged_name = "merged.csv";

// Where an app has written in place, its workers have moved what was in the way, and left a note of that. The
// last step leaves a note too, in case it has to run again.
void clear_working_folder(const JobStatus& job, const File& output, const FetchOptions& options) {
  if (output.path.empty()) return;
  const fs::path folder = output_folder_of(output);
  const fs::path work = folder / working_folder_name(job.id);
  std::error_code not_ours;
  if (fs::exists(work / replaced_note, not_ours)) {
    ReplacedFolder replaced(folder, true);
    replaced.resume(on_local_disk([&] { return read_file(work / replaced_note); }));
    const bool overwrites = options.overwrite && fs::equivalent(folder, options.folder, not_ours);
    for (const std::string& name : replaced.names()) {
      if (overwrites) replaced.take(name);
      overwrites ? say("Deleted what was in the way in {}", folder.string())
                 : say("Moved what was in the way to {}", (folder / name).string());
    }
  }
  if (job.state == JobState::done) fs::remove_all(work, not_ours);
}

// Moves the files of each Zarr store out of `files`, and lists them under the store's folder.
std::map<std::string, std::vector<File>> take_zarr_stores(std::vector<File>& files) {
  constexpr std::string_view ending = ".zarr/";
  std::map<std::string, std::vector<File>> stores;
  for (File& file : std::exchange(files, {})) {
    const std::size_t found = file.name.rfind(ending);
    auto& list = found == std::string::npos ? files : stores[file.name.substr(0, found + ending.size())];
    list.push_back(std::move(file));
  }
  return stores;
}

// A table that this program writes, as it grows.
class TableDraft {
 public:
  TableDraft(const OutFolder& out, std::string name)
      : name_(std::move(name)),
        draft_(on_local_disk([&] { return DiskFile(out.draft_of(name_), DiskFile::Mode::create); })) {}

  void append(std::string_view text) {
    on_local_disk([&] { draft_.write_at(std::exchange(size_, size_ + text.size()), text); });
    hash_.add(text);
  }

  // It is called once, after the last line.
  File whole() { return {name_, {{hash_.finish(), size_}}}; }

 private:
  std::string name_;
  DiskFile draft_;
  TemporaryFile unless_finished_{draft_.path()};
  Sha256 hash_;
  std::uint64_t size_ = 0;
};

// One pass over a job's results.
class Fetch {
 public:
  Fetch(Session& session, const JobStatus& job, const FetchOptions& options)
      : session_(session),
        job_(job),
        merge_(options.merge),
        recorded_{.job = job.id, .name = job.name, .submitted_at = job.submitted_at, .grid = options.grid},
        out_(options.folder, options.overwrite, session.stop()) {}

  void outputs(std::vector<File> files) {
    left_out_.keep_storable(files);
    for (const File& file : files) {
      if (!file.path.empty()) require_on_share(file);
    }
    // A job.json that is the very one to be fetched shows that the outputs around it are this job's.
    const auto own = std::ranges::find(files, "job.json", &File::name);
    out_.begin(recorded_, files, own != files.end() && RecordedFile::of(*own).is_at(out_.path() / own->name));
    if (const ClaimPath claim = out_.new_claims()) make_names_distinct(files, claim);
    const auto all = std::ssize(files);
    files = out_.make_way(RecordedPack::top, std::move(files));
    const auto present = all - std::ssize(files);
    std::uint64_t bytes = 0;
    for (const File& file : files) bytes += file.path.empty() ? size_of(file.parts) : 0;
    Progress progress("fetching", Progress::Unit::bytes, bytes);
    for (const auto& [folder, members] : take_zarr_stores(files)) bring_zarr_store(folder, members, progress);
    for (const File& file : files) {
      if (!bring(file, parallel_transfers(), &progress)) continue;
      clear_progress_line();
      say("Wrote {} ({})", (out_.path() / file.name).string(), format_size(size_of(file.parts)));
    }
    if (present > 0) say("{} had {} already", out_.path().string(), counted(present, "file"));
    finish();
  }

  void packs() {
    out_.begin(recorded_, {}, !has_entry(out_.path(), record_name) && is_all_here());
    TableDraft table(out_, "packs.csv");
    std::optional<Progress> progress(std::in_place, "fetching", Progress::Unit::packs,
                                     job_.packs.done + job_.packs.failed);
    for_each_page(table, [&](std::vector<PackDetail>& packs) { bring_page(packs, *progress); });
    progress.reset();
    const std::optional<Error> unmerged = finish_tables(table);
    if (done_ < job_.packs.done && !left_out_.has_lost())
      left_out_.note_lost(fmt::format("{} that had been done", counted(job_.packs.done - done_, "pack")));
    finish();
    say("Wrote {} and packs.csv to {}{}", counted(fetched_, "result"), out_.path().string(),
        has_ended(job_.state) ? "" : "; the job has not ended");
    if (unmerged) throw Error(*unmerged);
    if (merge_) say("Wrote {}", (out_.path() / merged_name).string());
  }

 private:
  // What cannot be merged costs no other result, so that error is given back for later.
  std::optional<Error> finish_tables(TableDraft& packs) {
    std::vector<File> tables{packs.whole()};
    std::optional<TableDraft> merged;
    std::optional<Error> refusal;
    try {
      if (merge_) {
        merged.emplace(out_, merged_name);
        write_merged_table(session_, job_, *merge_, [&](std::string_view text) { merged->append(text); });
        tables.push_back(merged->whole());
      }
    } catch (const Error& error) {
      refusal = error;
    }
    for (const File& table : out_.make_way(RecordedPack::top, tables))
      rename_entry(out_.draft_of(table.name), out_.path() / table.name);
    return refusal;
  }

  // Whether the packs in a folder without a record are just what this fetch would write.
  bool is_all_here() {
    std::int64_t unexplained = count_files(out_.path(), unrecorded_packs(out_.path()));
    if (unexplained == 0) return false;
    const auto explain = [&](const File& file) {
      if (!file.is_folder() && RecordedFile::of(file).is_at(out_.path() / file.name)) --unexplained;
    };
    TableDraft table(out_, "packs.csv");
    for_each_page(table, [&](std::vector<PackDetail>& packs) {
      for (PackDetail& pack : packs) std::ranges::for_each(files_of(std::move(pack)), explain);
    });
    explain(table.whole());
    return unexplained == 0;
  }

  // Writes packs.csv on the way.
  void for_each_page(TableDraft& table, const std::function<void(std::vector<PackDetail>&)>& take) {
    table.append(packs_csv_header(job_.columns));
    session_.for_each_page<PackDetail>(job_route(job_.id, "/packs?details=true"),
                                       [&](std::vector<PackDetail>& packs) {
                                         std::string lines;
                                         for (const PackDetail& pack : packs) lines += packs_csv_line(pack);
                                         table.append(lines);
                                         take(packs);
                                       });
  }

  // False if the master has lost it.
  bool bring(const File& file, std::size_t threads, Progress* progress) {
    if (session_.stop().stop_requested()) throw unavailable("interrupted");
    try {
      download(session_, file, out_.draft_of(file.name), out_.path() / file.name, threads, progress);
      return true;
    } catch (const BlobLost& lost) {
      left_out_.note_lost(fmt::format("{} ({})", file.name, lost.what()));
      return false;
    }
  }

  // A reader takes a missing chunk for zeros, so the hidden files that describe the store come only after all
  // the chunks.
  void bring_zarr_store(const std::string& folder, const std::vector<File>& files, Progress& progress) {
    std::atomic<bool> is_whole = true;
    for (const bool hidden : {false, true}) {
      for_each_parallel(files.size(), parallel_transfers(), [&](std::size_t i) {
        const bool is_hidden = files[i].name.find("/.", folder.size() - 1) != std::string::npos;
        if (is_hidden == hidden && !bring(files[i], 1, &progress)) is_whole = false;
      });
      if (!is_whole) return;
    }
    std::uint64_t bytes = 0;
    for (const File& file : files) bytes += size_of(file.parts);
    clear_progress_line();
    say("Wrote {} ({}, {})", (out_.path() / folder).string(), counted(std::ssize(files), "file"),
        format_size(bytes));
  }

  void bring_page(std::vector<PackDetail>& packs, Progress& progress) {
    std::vector<std::vector<File>> missing;
    for (PackDetail& pack : packs) {
      if (pack.state == PackState::done) ++done_;
      if (has_ended(job_.state) && (pack.state == PackState::waiting || pack.state == PackState::running))
        left_out_.note_lost(fmt::format("pack {}, which has to run again", pack.index));
      if (!pack.products) continue;
      const std::int64_t index = pack.index;
      left_out_.keep_storable(pack.products->files);
      missing.push_back(out_.make_way(index, files_of(std::move(pack), out_.new_claims())));
    }
    fetched_ += std::ssize(missing);
    const std::size_t threads = missing.size() < parallel_transfers() ? parallel_transfers() : 1;
    for_each_parallel(missing.size(), parallel_transfers(), [&](std::size_t i) {
      for (const File& file : missing[i]) bring(file, threads, nullptr);
      progress.advance(1);
    });
  }

  void finish() const {
    out_.remove_drafts();
    left_out_.require_none();
  }

  Session& session_;
  const JobStatus& job_;
  std::optional<std::string> merge_;
  RecordedJob recorded_;
  OutFolder out_;
  LeftOut left_out_;
  std::int64_t done_ = 0;
  std::int64_t fetched_ = 0;
};

// A job that runs may replace an output, and let go of the old one, while we fetch it.
void fetch_outputs(Session& session, const JobStatus& job, const FetchOptions& options) {
  for (int tries = 1;; ++tries) {
    const std::vector<File> outputs = session.get<Page<File>>(job_route(job.id, "/outputs")).items;
    if (job.state == JobState::done && std::ranges::count(outputs, "job.json", &File::name) == 0)
      throw ResultsLost(fmt::format("the master's copy of job {}'s outputs is damaged", job.id));
    if (outputs.empty()) return say("Job {} has no outputs: it is {}", job.id, name_of(job.state));
    try {
      Fetch(session, job, options).outputs(outputs);
      clear_working_folder(job, outputs.front(), options);
      break;
    } catch (const ResultsLost&) {
      if (has_ended(job.state) || tries == most_tries) throw;
    }
  }
  if (job.state != JobState::done)
    say("These are the outputs so far: job {} is {}", job.id, name_of(job.state));
}

// Asks but once, and does not fail: the results are here, and the master merely keeps them for longer.
void report_fetched(const Session& session, const JobStatus& job) {
  try {
    Session(session.access(), {}, session.stop())
        .post<JobStatus>(job_route(job.id, "/fetched"), FetchNotice{job.packs});
  } catch (const Error& error) {
    say("warning: job {0} stays on the master until 'traygrid delete {0}': {1}", job.id, error.what());
  }
}

}  // namespace

void fetch(Session& session, const JobStatus& job, const FetchOptions& options) {
  if (options.merge && job.has_outputs)
    throw bad_input("--merge is for a command's packs, and {} writes files of its own", job.app);
  prepare_out_folder(options.folder);
  job.has_outputs ? fetch_outputs(session, job, options) : Fetch(session, job, options).packs();
  if (has_ended(job.state)) report_fetched(session, job);
}

void delete_fetched(Session& session, const JobStatus& job, const fs::path& folder) {
  on_local_disk([&] { flush_file_system(folder); });
  try {
    if (const auto now = session.get<JobStatus>(job_route(job.id));
        now.packs != job.packs || now.state != job.state)
      throw bad_input("job {} was retried meanwhile, so it is not deleted", job.id);
    session.call({.method = "DELETE", .target = job_route(job.id)});
  } catch (const Error& error) {
    // A request whose reply is lost is sent again, and then finds the job gone.
    if (error.kind() != Error::Kind::not_found) throw;
  }
  say("Deleted job {} from the master", job.id);
}

}  // namespace traygrid::cli
