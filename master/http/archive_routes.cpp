#include <deque>

#include "common/results/pack_files.hpp"
#include "common/results/packs_csv.hpp"
#include "master/http/routes.hpp"
#include "master/http/zip_writer.hpp"
#include "master/store/job_views.hpp"
#include "master/store/leases.hpp"
#include "master/store/retention.hpp"

namespace traygrid::http {
namespace {

constexpr std::size_t piece_bytes = 512 << 10;
constexpr std::size_t packs_per_page = 100;
constexpr std::int64_t max_packs = 250'000;  // Keeps the list of files well within a caller's allowance.

// A job's packs with their details, a page at a time, so that no connection to the database is held
// meanwhile.
class PackPages {
 public:
  explicit PackPages(bool wanted) : at_end_(!wanted) {}

  bool at_end() const { return at_end_; }

  std::vector<PackDetail> next(store::Readers& readers, const JobStatus& job) {
    Page<PackDetail> page = readers.ask([&](store::Database& database) {
      if (!store::find_job(database, job.id) || store::is_deleted(database, job.id))
        throw not_found("job {} has been deleted", job.id);
      return store::list_packs(database, job, query_);
    });
    at_end_ = !page.next;
    if (page.next) query_.after = page.items.back().index;
    return std::move(page.items);
  }

 private:
  store::PackQuery query_{.limit = packs_per_page, .with_details = true};
  bool at_end_;
};

// For an app, its outputs. For a command, packs.csv and then the packs' files: in that order, each pack that
// the table calls done has its files, even if the job runs on.
class JobArchive {
 public:
  JobArchive(Grid& grid, JobStatus job)
      : grid_(grid), job_(std::move(job)), table_(is_command()), results_(is_command()) {
    is_command() ? begin_table() : list_outputs();
  }

  Piece next() {
    bool more = true;
    while (more && zip_.bytes_ready() < piece_bytes) more = advance();
    if (!more) zip_.finish();
    // At the end the list is there twice: in libarchive, and on its way out.
    return {.bytes = zip_.take(), .last = !more, .held_bytes = 2 * zip_.list_bytes()};
  }

 private:
  bool is_command() const { return job_.app == command_app().name; }

  void begin_table() {
    if (job_.packs.total > max_packs) {
      throw Error(
          Error::Kind::conflict,
          fmt::format("job {0} has {1} packs, and an archive holds {2} at most: use 'traygrid fetch {0}'",
                      job_.id, job_.packs.total, max_packs));
    }
    zip_.begin_file("packs.csv", std::nullopt);
    zip_.append(packs_csv_header(job_.columns));
  }

  void list_outputs() {
    for (File& file : grid_.readers.ask(store::load_plan, job_.id).value_or(PlanOutput{}).outputs) {
      if (!file.path.empty()) continue;
      grid_.blobs.require_whole(file.parts);
      files_.push_back(std::move(file));
    }
  }

  // False if all is written.
  bool advance() {
    if (!table_.at_end()) {
      for (const PackDetail& pack : table_.next(grid_.readers, job_)) zip_.append(packs_csv_line(pack));
    } else if (contents_ && !contents_->at_end()) {
      zip_.append(contents_->next());
    } else if (!files_.empty()) {
      begin_next_file();
    } else if (!results_.at_end()) {
      for (const PackDetail& pack : results_.next(grid_.readers, job_))
        std::ranges::move(files_of(pack), std::back_inserter(files_));
    } else {
      return false;
    }
    return true;
  }

  void begin_next_file() {
    File& file = files_.front();
    const std::uint64_t size = size_of(file.parts);
    zip_.begin_file(file.name, size, file.executable);
    contents_.emplace(grid_.blobs, std::move(file.parts), 0, size);
    files_.pop_front();
  }

  Grid& grid_;
  JobStatus job_;
  PackPages table_;
  PackPages results_;
  std::deque<File> files_;
  std::optional<PartsReader> contents_;
  ZipWriter zip_;
};

}  // namespace

Response get_archive(Grid& grid, const Request& request) {
  const JobStatus job = visible_job(grid, request);
  Response response = attachment(fmt::format("job-{}.zip", job.id), "application/zip");
  response.stream = [archive = std::make_shared<JobArchive>(grid, job)] { return archive->next(); };
  return response;
}

}  // namespace traygrid::http
