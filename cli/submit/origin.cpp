#include "cli/submit/origin.hpp"

#include "cli/terminal/output.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

// Where a path has placeholders, the table's cells name files too.
fs::path mark_of(const Submission& job) {
  Sha256 hash;
  const auto add = [&](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) hash.add({text.c_str(), text.size() + 1});
  };
  bool has_placeholder = false;
  for (const auto& [option, path, folder] : job.origin) {
    add({option, path, folder});
    has_placeholder |= path.find('{') != std::string::npos;
  }
  if (job.table && has_placeholder) {
    add(job.table->columns);
    for (std::size_t row = 0; row < job.table->rows.size(); ++row) add(job.table->rows[row]);
  }
  return data_folder() / "origins" / hash.finish();
}

}  // namespace

void add_to_origin(Submission& job, std::string option, std::string path) {
  std::error_code deleted;
  job.origin.push_back({std::move(option), std::move(path), fs::current_path(deleted).string()});
}

void remember_origin(const Submission& job) try {
  if (job.origin.empty()) return;
  const fs::path mark = mark_of(job);
  fs::create_directories(mark.parent_path());
  write_file(mark, "");
} catch (const std::exception& error) {
  say("warning: a rerun of this job will not read its files anew: {}", error.what());
}

bool is_origin_remembered(const Submission& job) {
  std::error_code absent;
  return !job.origin.empty() && fs::exists(mark_of(job), absent);
}

}  // namespace traygrid::cli
