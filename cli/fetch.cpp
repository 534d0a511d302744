#include "cli/fetch.hpp"

#include <algorithm>

#include "cli/left_out.hpp"
#include "cli/parallel_transfers.hpp"
#include "cli/submit/hashing.hpp"
#include "cli/terminal/output.hpp"
#include "cli/terminal/progress.hpp"
#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/os/flush.hpp"
#include "common/parallel.hpp"
#include "common/protocol/admin.hpp"
#include "common/protocol/base_types.hpp"
#include "common/protocol/shares.hpp"
#include "common/results/pack_files.hpp"
#include "common/results/packs_csv.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

constexpr int most_tries = 5;

// Trouble with the local disk is not the master's, so it must not be reported as `unavailable`.
auto on_local_disk(auto action) {
  try {
    return action();
  } catch (const Error& error) {
    throw bad_input("{}", error.what());
  }
}

std::string draft_name() { return ".traygrid-" + random_token().substr(0, 16); }

// A file appears under its name only when it is whole.
class Download {
 public:
  explicit Download(fs::path path)
      : path_(std::move(path)), draft_(on_local_disk([&] {
          fs::create_directories(path_.parent_path());
          return DiskFile(path_.parent_path() / draft_name(), DiskFile::Mode::create);
        })) {}

  ~Download() {
    std::error_code gone_if_finished;
    fs::remove(draft_.path(), gone_if_finished);
  }

  void write_at(std::uint64_t offset, std::string_view bytes) {
    on_local_disk([&] { draft_.write_at(offset, bytes); });
  }

  void finish(bool executable = false) {
    if (executable) make_executable(draft_.path());
    fs::rename(draft_.path(), path_);
  }

 private:
  fs::path path_;
  DiskFile draft_;
};

void download(Session& session, const File& file, const fs::path& folder, std::size_t threads,
              Progress* progress) {
  std::vector<std::uint64_t> offsets{0};
  for (const Part& part : file.parts) offsets.push_back(offsets.back() + part.size);
  Download target(folder / file.name);
  for_each_parallel(file.parts.size(), threads, [&](std::size_t i) {
    target.write_at(offsets[i], session.get_part(file.parts[i]));
    if (progress != nullptr) progress->advance(file.parts[i].size);
  });
  target.finish(file.executable);
}

// A private grid's outputs lie on the same disk, and nobody else has a use for them.
bool link_from_private_folder(const File& file, const fs::path& target) {
  const fs::path root = file.path.substr(0, file.path.size() - std::min(file.name.size(), file.path.size()));
  const fs::path link = target.parent_path() / draft_name();
  std::error_code error;
  if (!fs::exists(root / private_folder_mark, error)) return false;
  fs::create_directories(target.parent_path(), error);
  fs::create_hard_link(file.path, link, error);
  if (!error) fs::rename(link, target, error);
  std::error_code gone_if_renamed;
  fs::remove(link, gone_if_renamed);
  return !error;
}

// It may well be where it is wanted already.
void copy_from_share(const File& file, const fs::path& folder) {
  const std::uint64_t size = size_of(file.parts);
  std::error_code absent;
  if (fs::file_size(file.path, absent) != size || modification_time(file.path) != file.modified_at) {
    throw bad_input("{} was written to {}, {}", file.name, file.path,
                    absent ? "which cannot be read here: " + absent.message() : "and has changed since");
  }
  if (!fs::equivalent(file.path, folder / file.name, absent)) {
    Download target(folder / file.name);
    for (std::uint64_t offset = 0; offset < size; offset += blob_bytes)
      target.write_at(offset,
                      read_range(file.path, offset, std::min<std::uint64_t>(blob_bytes, size - offset)));
    target.finish();
  }
}

void take_from_share(const File& file, const fs::path& folder) {
  if (!link_from_private_folder(file, folder / file.name)) copy_from_share(file, folder);
  say("Wrote {} ({})", (folder / file.name).string(), format_size(size_of(file.parts)));
}

// The last step leaves a note there, in case it has to run again.
void clear_working_folder(const JobStatus& job, const std::vector<File>& outputs) {
  const auto record = std::ranges::find(outputs, "job.json", &File::name);
  if (job.state != JobState::done || record == outputs.end() || record->path.empty()) return;
  std::error_code not_ours;
  fs::remove_all(fs::path(record->path).parent_path() / working_folder_name(job.id), not_ours);
}

bool is_on_disk(const File& file, const fs::path& folder) {
  const fs::path path = folder / file.name;
  std::error_code absent;
  if (fs::file_size(path, absent) != size_of(file.parts) || absent) return false;
  try {
    std::uint64_t offset = 0;
    return std::ranges::all_of(file.parts, [&](const Part& part) {
      const std::uint64_t start = std::exchange(offset, offset + part.size);
      return part.is_blob() ? hash_range(path.string(), start, part.size) == part.sha256
                            : inline_part(read_range(path.string(), start, part.size)).data == part.data;
    });
  } catch (const Error&) {
    return false;
  }
}

void download_new(Session& session, std::vector<File> files, const fs::path& folder) {
  LeftOut left_out;
  files = left_out.storable(std::move(files));
  for (const File& file : files) {
    if (!file.path.empty()) take_from_share(file, folder);
  }
  std::erase_if(files, [](const File& file) { return !file.path.empty(); });
  const auto known = std::erase_if(files, [&](const File& file) { return is_on_disk(file, folder); });
  std::uint64_t bytes = 0;
  for (const File& file : files) bytes += size_of(file.parts);
  Progress progress("fetching", Progress::Unit::bytes, bytes);
  for (const File& file : files) {
    download(session, file, folder, parallel_transfers(), &progress);
    clear_progress_line();
    say("Wrote {} ({})", (folder / file.name).string(), format_size(size_of(file.parts)));
  }
  if (known > 0) say("{} had {} already", folder.string(), counted(static_cast<std::int64_t>(known), "file"));
  left_out.require_none();
}

// A job that runs may replace an output, and let go of the old one, while we fetch it.
void fetch_outputs(Session& session, const JobStatus& job, const fs::path& folder) {
  const auto list = [&] { return session.get<Page<File>>(job_route(job.id, "/outputs")).items; };
  std::vector<File> outputs = list();
  if (outputs.empty()) return say("Job {} has no outputs: it is {}", job.id, name_of(job.state));
  for (int tries = 1;; ++tries) {
    try {
      download_new(session, outputs, folder);
      break;
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::not_found || has_ended(job.state) || tries == most_tries) throw;
      outputs = list();
    }
  }
  clear_working_folder(job, outputs);
  if (job.state != JobState::done)
    say("These are the outputs so far: job {} is {}", job.id, name_of(job.state));
}

void fetch_packs(Session& session, const JobStatus& job, const fs::path& folder) {
  Download table(folder / "packs.csv");
  std::uint64_t table_bytes = 0;
  const auto add_to_table = [&](const std::string& text) {
    table.write_at(std::exchange(table_bytes, table_bytes + text.size()), text);
  };
  add_to_table(packs_csv_header(job.columns));

  std::int64_t fetched = 0;
  LeftOut left_out;
  std::optional<Progress> progress(std::in_place, "fetching", Progress::Unit::packs,
                                   job.packs.done + job.packs.failed);
  session.for_each_page<PackDetail>(
      job_route(job.id, "/packs?details=true"), [&](std::vector<PackDetail>& packs) {
        std::string lines;
        for (const PackDetail& pack : packs) lines += packs_csv_line(pack);
        add_to_table(lines);
        std::erase_if(packs, [](const PackDetail& pack) { return !pack.products; });
        fetched += std::ssize(packs);
        for_each_parallel(packs.size(), parallel_transfers(), [&](std::size_t i) {
          const std::size_t threads = packs.size() < parallel_transfers() ? parallel_transfers() : 1;
          for (const File& file : left_out.storable(files_of(packs[i])))
            download(session, file, folder, threads, nullptr);
          progress->advance(1);
        });
      });
  table.finish();
  progress.reset();
  say("Wrote {} and packs.csv to {}{}", counted(fetched, "result"), folder.string(),
      has_ended(job.state) ? "" : "; the job has not ended");
  left_out.require_none();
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

void prepare_out_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw bad_input("--out {}: {}", folder.string(), error.message());
  const Download trial(folder / "trial");
}

void fetch(Session& session, const JobStatus& job, const fs::path& folder) {
  prepare_out_folder(folder);
  job.app == command_app().name ? fetch_packs(session, job, folder) : fetch_outputs(session, job, folder);
  if (has_ended(job.state)) report_fetched(session, job);
}

void delete_fetched(Session& session, const JobStatus& job, const fs::path& folder) {
  on_local_disk([&] { flush_file_system(folder); });
  if (const auto now = session.get<JobStatus>(job_route(job.id));
      now.packs != job.packs || now.state != job.state)
    throw bad_input("job {} was retried meanwhile, so it is not deleted", job.id);
  session.call({.method = "DELETE", .target = job_route(job.id)});
  say("Deleted job {} from the master", job.id);
}

}  // namespace traygrid::cli
