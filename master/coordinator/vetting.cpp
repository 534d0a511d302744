#include "master/coordinator/vetting.hpp"

#include <algorithm>

#include "common/base/field.hpp"
#include "common/base/text.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/execution.hpp"
#include "common/protocol/shares.hpp"
#include "common/text/printable.hpp"
#include "common/text/quantities.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/feeds.hpp"
#include "master/store/leases.hpp"

namespace traygrid {
namespace {

constexpr std::size_t max_error_bytes = 2000;
constexpr std::size_t max_last_line_bytes = 300;
constexpr std::int64_t max_measure = std::int64_t{1} << 50;  // It is exact in any JSON reader.
constexpr int max_worker_cpus = 4096;

void for_each_input(const Submission& job, const std::function<void(const File&)>& visit) {
  check_field("inputs", [&] { std::ranges::for_each(job.inputs, visit); });
  check_field("pack_inputs", [&] {
    for (const auto& [index, files] : job.pack_inputs) std::ranges::for_each(files, visit);
  });
}

// It is short, has no colour codes, and is safe to show.
std::string tidy_line(std::string line) {
  constexpr std::string_view start = R"(\x1b[)";  // As `printable` spells it.
  line = printable(line.substr(0, max_error_bytes));
  for (auto code = line.find(start); code != std::string::npos; code = line.find(start, code))
    line.erase(code,
               std::min(line.find_first_not_of("0123456789;?", code + start.size()), line.size()) + 1 - code);
  line = std::string(trim(replace_all(line, printable("\t"), " ")));
  if (line.size() <= max_last_line_bytes) return line;
  return std::string(cut_to(line, max_last_line_bytes)) + "...";
}

// The first that neither the attempt's worker has uploaded, nor its job has.
std::optional<Part> first_absent(store::Database& database, const scheduler::Attempt& attempt,
                                 const std::vector<Part>& blobs) {
  const auto absent = std::ranges::find_if(blobs, [&](const Part& blob) {
    if (!store::may_be_in_result(database, blob.sha256, attempt.pack.job, attempt.id)) return true;
    if (store::blob_size(database, blob.sha256, std::nullopt) != blob.size)
      throw bad_input("blob {} does not have {} bytes", blob.sha256, blob.size);
    return false;
  });
  return absent == blobs.end() ? std::nullopt : std::optional(*absent);
}

void require_present(store::Database& database, const scheduler::Attempt& attempt,
                     const std::vector<Part>& blobs) {
  if (const auto blob = first_absent(database, attempt, blobs))
    throw bad_input("blob {} was not uploaded", blob->sha256);
}

void check_result(store::Database& database, const scheduler::Attempt& attempt, const Result& result) {
  const PackId& pack = attempt.pack;
  std::optional<std::string> output_folder;
  const auto check_made_files = [&](std::span<const File> files) {
    check_files(files);
    for (const File& file : files) {
      if (file.path.empty()) continue;
      if (!output_folder) output_folder = store::load_brief(database, pack.job).output_folder;
      if (!is_named_under(file.path, *output_folder))
        throw bad_input("a result cannot name a path on the worker");
    }
  };
  check_parts(result.products.stdout_parts);
  check_parts(result.products.stderr_parts);
  check_made_files(result.products.files);
  if (result.plan.has_value() != (pack.is_plan() && !attempt.compares && result.outcome == Outcome::done)) {
    throw bad_input("a plan must come from each finished plan step, and from nothing else");
  }
  if (result.plan && result.plan->child && (!result.plan->waits || !result.plan->packs.empty()))
    throw bad_input("a plan that starts a job must wait for it, and have no packs");
  if (result.plan) {
    check_made_files(result.plan->outputs);
    check_made_files(result.plan->kept);
    if (result.plan->child) check_made_files(result.plan->child->inputs);
    for (const PackData& data : result.plan->packs) check_made_files(data.files);
  }
}

}  // namespace

std::optional<Error> refusal_of(const std::function<void()>& change) {
  try {
    change();
    return std::nullopt;
  } catch (const store::Failure&) {
    throw;
  } catch (const Error& refusal) {
    return refusal;
  }
}

void require_blobs(store::Database& database, const File& input, const std::optional<std::string>& owner) {
  for (const Part& blob : blobs_of({&input, 1})) {
    if (store::blob_size(database, blob.sha256, owner) != blob.size)
      throw bad_input("input {}: you have uploaded no blob {} of {} bytes", input.name, blob.sha256,
                      blob.size);
  }
}

void require_blobs(store::Database& database, const Submission& job,
                   const std::optional<std::string>& owner) {
  for_each_input(job, [&](const File& file) {
    const bool is_everyones = file.name == job.software && execution_of(job).loads_plugin;
    require_blobs(database, file, is_everyones ? std::nullopt : owner);
  });
}

void require_shared(const Submission& job, const std::vector<std::filesystem::path>& shares) {
  for_each_input(job, [&](const File& file) {
    if (!file.path.empty() && !covers(job.needs.shares, {file.path}) && !lies_within(file.path, shares)) {
      throw bad_input(
          "input {}: this grid does not share {}; upload the file, or name its folder among needs.shares",
          file.name, file.path);
    }
  });
}

std::uint64_t inline_bytes_of(const Submission& job) {
  constexpr std::size_t punctuation_per_cell = 3;
  std::uint64_t bytes = 0;
  for_each_input(job, [&](const File& file) {
    for (const Part& part : file.parts) bytes += part.data.size();
  });
  for (std::size_t row = 0; job.table && row < job.table->rows.size(); ++row) {
    for (const std::string& cell : job.table->rows[row]) bytes += cell.size() + punctuation_per_cell;
  }
  return bytes;
}

void check_profile(const WorkerProfile& profile) {
  check_label("a worker's name", profile.name);
  check_label("a worker's version", profile.version);
  for (const std::string& tag : profile.tags) check_label("a tag", tag);
  constexpr std::size_t max_marks = 4;
  if (profile.machine.size() > max_marks) throw bad_input("a machine has at most {} marks", max_marks);
  for (const std::string& mark : profile.machine) check_label("a machine's mark", mark);
  if (profile.pilot) check_label("a group of pilots", profile.pilot->group);
  if (profile.hardware.cpus < 1 || profile.hardware.cpus > max_worker_cpus) {
    throw bad_input("a worker has from 1 to {} cores", max_worker_cpus);
  }
}

void check_checkpoint(store::Database& database, const scheduler::Attempt& attempt,
                      const Checkpoint& checkpoint) {
  check_result(database, attempt, {.products = {.files = checkpoint.files}});
  require_present(database, attempt, blobs_of(checkpoint.files));
}

bool vet_result(store::Database& database, const scheduler::Attempt& attempt, Result& result) {
  try {
    check_result(database, attempt, result);
    if (first_absent(database, attempt, blobs_of(result.products))) return false;
    if (result.plan) require_present(database, attempt, store::blobs_named_by(result));
    if (result.plan) store::look_up_pieces(database, attempt.pack.job, result.plan->packs);
  } catch (const store::Failure&) {
    throw;
  } catch (const Error& error) {
    result = {.attempt = result.attempt,
              .error = fmt::format("the worker's result is invalid: {}", error.what())};
  }
  result.error.resize(std::min(result.error.size(), max_error_bytes));
  result.last_line = tidy_line(std::move(result.last_line));
  if (std::cmp_greater(result.peak_memory_bytes.value_or(0), max_measure)) result.peak_memory_bytes.reset();
  if (result.cpu_time && (result.cpu_time->count() < 0 || result.cpu_time->count() > max_measure))
    result.cpu_time.reset();
  return true;
}

void refuse_unless_it_fits(store::Database& database, const std::string& owner, Storage storage,
                           Result& result) {
  const std::uint64_t bytes = result.plan.value().result_bytes;
  storage.used_bytes = store::bytes_owned_by(database, owner);
  try {
    storage.require_room(bytes);
  } catch (const Error& error) {
    result = {.attempt = result.attempt,
              .outcome = Outcome::refused,
              .error = fmt::format("the results would take {}, but {}", format_size(bytes), error.what())};
  }
}

}  // namespace traygrid
