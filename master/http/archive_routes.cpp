#include <deque>

#include "common/results/pack_files.hpp"
#include "common/results/packs_csv.hpp"
#include "master/http/portable_names.hpp"
#include "master/http/routes.hpp"
#include "master/http/zip_writer.hpp"
#include "master/store/job_views.hpp"
#include "master/store/retention.hpp"
#include "master/store/wrong_results.hpp"

namespace traygrid::http {
namespace {

constexpr std::size_t piece_bytes = 512 << 10;
constexpr std::size_t packs_per_page = 100;
constexpr std::int64_t max_packs = 250'000;
// An archive ends with a list of its files, which is then in memory twice. This keeps that within a caller's
// allowance, and admits about 750,000 files with short names.
constexpr std::uint64_t max_list_bytes = 80 << 20;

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

Error too_large_for_archive(const JobStatus& job, const std::string& what) {
  return conflict("job {0} has {1} for one archive: use 'traygrid fetch {0} --out DIR'", job.id, what);
}

// For an app, its outputs. For a command, packs.csv and then the packs' files: in that order, each pack that
// the table calls done has its files, even if the job runs on. What cannot be sent whole is refused before
// the first byte if it is known by then, and otherwise breaks the download off.
class JobArchive {
 public:
  JobArchive(Grid& grid, JobStatus job)
      : grid_(grid), job_(std::move(job)), table_(!job_.has_outputs), results_(!job_.has_outputs) {
    job_.has_outputs ? list_outputs() : begin_table();
  }

  Piece next() {
    bool more = true;
    while (more && zip_.bytes_ready() < piece_bytes) more = advance();
    if (!more) zip_.finish();
    // At the end the list is there twice: in libarchive, and on its way out.
    return {.bytes = zip_.take(), .last = !more, .held_bytes = 2 * zip_.list_bytes()};
  }

 private:
  void begin_table() {
    if (job_.packs.total > max_packs)
      throw too_large_for_archive(job_, fmt::format("more than {} packs, which is too many", max_packs));
    for (PackPages pages(true); !pages.at_end();) {
      for (PackDetail& pack : pages.next(grid_.readers, job_)) {
        require_result(pack, job_.state == JobState::done);
        for (const File& file : files_of(std::move(pack))) admit(file);
      }
    }
    zip_.begin_file({"packs.csv"}, std::nullopt);
    zip_.append(packs_csv_header(job_.columns));
  }

  void list_outputs() {
    std::vector<File> outputs = grid_.readers.ask(store::load_outputs, job_.id);
    if (job_.state == JobState::done && outputs.empty())
      throw conflict("the outputs of job {} are damaged", job_.id);
    std::erase_if(outputs, [](const File& file) { return !file.path.empty(); });
    for (const File& file : outputs) admit(file);
    make_names_distinct(outputs, portable_claims());
    std::ranges::move(outputs, std::back_inserter(files_));
  }

  void admit(const File& file) {
    grid_.blobs.require_whole(file.parts);
    list_bytes_ += ZipWriter::list_bytes_of(file.name);
    if (list_bytes_ > max_list_bytes) throw too_large_for_archive(job_, "too many files");
  }

  void require_result(const PackDetail& pack, bool was_done) const {
    const bool runs_again =
        has_ended(job_.state) && (pack.state == PackState::waiting || pack.state == PackState::running);
    if (!runs_again && (!was_done || pack.state == PackState::done)) return;
    throw conflict(
        "pack {} of job {} runs again, as its result was damaged or it was retried: "
        "download the archive when the job has ended",
        pack.index, job_.id);
  }

  // False if all is written.
  bool advance() {
    if (!table_.at_end()) {
      for (const PackDetail& pack : table_.next(grid_.readers, job_)) {
        require_result(pack, job_.state == JobState::done);
        done_in_table_.push_back(pack.state == PackState::done);
        zip_.append(packs_csv_line(pack));
      }
    } else if (contents_ && !contents_->at_end()) {
      zip_.append(contents_->next());
    } else if (!files_.empty()) {
      begin_next_file();
    } else if (!results_.at_end()) {
      for (PackDetail& pack : results_.next(grid_.readers, job_)) {
        require_result(pack, done_in_table_.at(packs_listed_++));
        std::ranges::move(files_of(std::move(pack), portable_claims()), std::back_inserter(files_));
      }
    } else {
      return false;
    }
    return true;
  }

  void begin_next_file() {
    File& file = files_.front();
    const std::uint64_t size = size_of(file.parts);
    zip_.begin_file(file, size);
    contents_.emplace(grid_.blobs, std::move(file.parts), 0, size);
    files_.pop_front();
  }

  Grid& grid_;
  JobStatus job_;
  PackPages table_;
  PackPages results_;
  std::uint64_t list_bytes_ = 0;
  std::vector<bool> done_in_table_;
  std::size_t packs_listed_ = 0;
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
