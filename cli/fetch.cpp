#include "cli/fetch.hpp"

#include <algorithm>

#include "cli/submit/hashing.hpp"
#include "cli/terminal/output.hpp"
#include "cli/terminal/progress.hpp"
#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/parallel.hpp"
#include "common/protocol/admin.hpp"
#include "common/protocol/base_types.hpp"
#include "common/results/pack_files.hpp"
#include "common/results/packs_csv.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t parallel_downloads = 4;
constexpr int most_tries = 5;

// Trouble with the local disk is not the master's, so it must not be reported as `unavailable`.
auto on_local_disk(auto action) {
  try {
    return action();
  } catch (const Error& error) {
    throw bad_input("{}", error.what());
  }
}

// A file appears under its name only when it is whole.
class Download {
 public:
  explicit Download(fs::path path)
      : path_(std::move(path)), draft_(on_local_disk([&] {
          fs::create_directories(path_.parent_path());
          return DiskFile(path_.parent_path() / (".traygrid-" + random_token().substr(0, 16)),
                          DiskFile::Mode::create);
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
  check_file_name(file.name);
  std::vector<std::uint64_t> offsets{0};
  for (const Part& part : file.parts) offsets.push_back(offsets.back() + part.size);
  Download target(folder / file.name);
  for_each_parallel(file.parts.size(), threads, [&](std::size_t i) {
    target.write_at(offsets[i], session.get_part(file.parts[i]));
    if (progress != nullptr) progress->advance(file.parts[i].size);
  });
  target.finish(file.executable);
}

bool is_on_disk(const File& file, const fs::path& folder) {
  check_file_name(file.name);
  const fs::path path = folder / file.name;
  std::error_code absent;
  if (fs::file_size(path, absent) != size_of(file.parts) || absent) return false;
  try {
    std::uint64_t offset = 0;
    return std::ranges::all_of(file.parts, [&](const Part& part) {
      const std::string bytes =
          read_range(path.string(), std::exchange(offset, offset + part.size), part.size);
      return part.is_blob() ? sha256(bytes) == part.sha256 : inline_part(bytes).data == part.data;
    });
  } catch (const Error&) {
    return false;
  }
}

void download_new(Session& session, std::vector<File> files, const fs::path& folder) {
  const auto known = std::erase_if(files, [&](const File& file) { return is_on_disk(file, folder); });
  std::uint64_t bytes = 0;
  for (const File& file : files) bytes += size_of(file.parts);
  Progress progress("fetching", Progress::Unit::bytes, bytes);
  for (const File& file : files) {
    download(session, file, folder, parallel_downloads, &progress);
    clear_progress_line();
    say("Wrote {} ({})", (folder / file.name).string(), format_size(size_of(file.parts)));
  }
  if (known > 0) say("{} had {} already", folder.string(), counted(static_cast<std::int64_t>(known), "file"));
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
  std::optional<Progress> progress(std::in_place, "fetching", Progress::Unit::packs,
                                   job.packs.done + job.packs.failed);
  session.for_each_page<PackDetail>(
      job_route(job.id, "/packs?details=true"), [&](std::vector<PackDetail>& packs) {
        std::string lines;
        for (const PackDetail& pack : packs) lines += packs_csv_line(pack);
        add_to_table(lines);
        std::erase_if(packs, [](const PackDetail& pack) { return !pack.products; });
        fetched += std::ssize(packs);
        for_each_parallel(packs.size(), parallel_downloads, [&](std::size_t i) {
          const std::size_t threads = packs.size() < parallel_downloads ? parallel_downloads : 1;
          for (const File& file : files_of(packs[i])) download(session, file, folder, threads, nullptr);
          progress->advance(1);
        });
      });
  table.finish();
  progress.reset();
  say("Wrote {} and packs.csv to {}{}", counted(fetched, "result"), folder.string(),
      has_ended(job.state) ? "" : "; the job has not ended");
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

void print_logs(Session& session, JobId job, std::int64_t index) {
  const auto pack = session.get<PackDetail>(job_route(job, fmt::format("/packs/{}", index)));
  if (!pack.products)
    return say("Pack {} is {}, and no attempt of it has ended with output", index, name_of(pack.state));
  for (const auto* stream : {&pack.products->stdout_parts, &pack.products->stderr_parts}) {
    for (const Part& part : *stream) print_untrusted(session.get_part(part));
  }
  if (pack.error) say("Pack {} failed: {}", index, *pack.error);
}

}  // namespace traygrid::cli
