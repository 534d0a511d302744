#include "master/store/job_inputs.hpp"

#include <algorithm>

#include "common/protocol/execution.hpp"
#include "common/protocol/shares.hpp"
#include "common/text/placeholders.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/checksums.hpp"
#include "master/store/job_results.hpp"
#include "master/store/job_views.hpp"
#include "master/store/leases.hpp"
#include "master/store/pack_data.hpp"

namespace traygrid::store {
namespace {

// The job's description holds them, and goes to each worker in one message.
constexpr std::size_t max_description_bytes = 128 << 20;

void require_all_packs(Database& database, const OutputOf& source, const IndexSet& wanted) {
  const auto has = database.one<IndexSet>("SELECT indices FROM rounds WHERE job = ?", source.job).value();
  if (has.text() == wanted.text()) return;
  for (auto index = wanted.first(); index; index = wanted.after(*index)) {
    if (!has.contains(*index))
      throw bad_input("{}: job {} has no pack {}; its packs are {}", source.text(), source.job, *index,
                      has.text());
  }
}

// A column that is called "index" takes the place of the pack's number.
Intake intake_of(Database& database, const OutputOf& source, const Submission& job) {
  const std::vector<std::string> columns = job.table ? job.table->columns : std::vector<std::string>();
  const std::vector<std::string> blanks(columns.size());
  const Row row{IndexSet::max_size, columns, blanks};
  if (execution_of(job).has_rounds() || fill_placeholders(source.path, row) == source.path)
    return Intake::shared;
  const std::string first = source.path.substr(0, source.path.find('/'));
  const bool is_index = first.starts_with('{') && fill_placeholders(first, row) == std::to_string(row.index);
  if (!is_index || find_job(database, source.job).value().has_outputs) return Intake::per_pack;
  require_all_packs(database, source, job.indices());
  return Intake::pack_by_pack;
}

void require_readable(const JobSpec& job, const OutputOf& source, const std::vector<File>& files) {
  for (const File& file : files) {
    if (file.path.empty() || covers(job.needs.shares, {file.path})) continue;
    throw bad_input("{} lies on a file server, at {}: give this job its folder with --shared", source.text(),
                    file.path);
  }
}

std::vector<File> files_for_command(Database& database, const JobSpec& job, const OutputOf& source) {
  std::vector<File> files = results_at(database, source);
  require_readable(job, source, files);
  const std::size_t parent_length = source.path.rfind('/') + 1;
  for (File& file : files)
    file.name = source.path.empty() ? source.folder() + '/' + file.name : file.name.substr(parent_length);
  return files;
}

std::vector<File> files_for_app(Database& database, const JobSpec& job, const OutputOf& source) {
  require_readable(job, source, results_at(database, source));
  std::vector<File> files = results_around(database, source);
  std::erase_if(files, [&](const File& file) {
    return file.is_folder() || (!file.path.empty() && !covers(job.needs.shares, {file.path}));
  });
  for (File& file : files) file.name.insert(0, source.folder() + '/');
  return files;
}

// Two options of an app may name files of one source, which then bring the same neighbours.
std::vector<File> shared_files(Database& database, const JobSpec& job, const std::vector<JobInput>& inputs) {
  std::vector<File> files;
  std::set<std::string> names;
  const bool is_copied = execution_of(job).copies_inputs;
  for (const auto& [source, intake] : inputs) {
    if (intake != Intake::shared) continue;
    for (File& file : (is_copied ? files_for_command : files_for_app)(database, job, source)) {
      if (is_copied || names.insert(file.name).second) files.push_back(std::move(file));
    }
  }
  return files;
}

scheduler::Upstream upstream_of(Database& database, JobId source) {
  const auto unfinished =
      database.all<std::int64_t>("SELECT idx FROM packs WHERE job = ? AND state != 'done'", source);
  return {source, database.one<std::int64_t>("SELECT max(idx) FROM packs WHERE job = ?", source).value_or(-1),
          std::set(unfinished.begin(), unfinished.end())};
}

}  // namespace

std::vector<JobInput> examine_job_inputs(Database& database, const Submission& job) {
  std::vector<JobInput> inputs;
  for (const std::string& text : job.job_inputs) {
    const OutputOf source = OutputOf::parse(text).value();
    const auto status = find_job(database, source.job);
    if (!status) throw bad_input("{}: there is no job {}", text, source.job);
    inputs.push_back({source, intake_of(database, source, job)});
    if (status->state == JobState::done && !source.path.empty()) shared_files(database, job, {inputs.back()});
  }
  return inputs;
}

void add_job_inputs(Database& database, JobId job, const std::vector<JobInput>& inputs) {
  for (const auto& [source, intake] : inputs) {
    database.run("INSERT INTO job_inputs VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", job, source.job,
                 source.path, intake);
  }
}

std::vector<JobInput> load_job_inputs(Database& database, JobId job) {
  std::vector<JobInput> inputs;
  for (Rows rows =
           database.query("SELECT source, path, intake FROM job_inputs WHERE job = ? ORDER BY 1, 2", job);
       rows.next();) {
    auto& [source, intake] = inputs.emplace_back();
    rows.into(source.job, source.path, intake);
  }
  return inputs;
}

void add_sources(Database& database, scheduler::Terms& job) {
  for (const auto& [source, intake] : load_job_inputs(database, job.id)) {
    job.takes_results = true;
    if (intake != Intake::pack_by_pack) {
      job.after.push_back(source.job);
    } else if (std::ranges::count(job.upstream, source.job, &scheduler::Upstream::job) == 0) {
      job.upstream.push_back(upstream_of(database, source.job));
    }
  }
}

void bind_shared_inputs(Database& database, JobId job) {
  const std::vector<JobInput> inputs = load_job_inputs(database, job);
  if (std::ranges::count(inputs, Intake::shared, &JobInput::intake) == 0) return;
  JobBrief brief = load_brief(database, job);
  const std::vector<File> files = shared_files(database, brief, inputs);
  brief.inputs.insert(brief.inputs.end(), files.begin(), files.end());
  check_files(brief.inputs);
  const CheckedJson record(brief);
  if (record.text.size() > max_description_bytes)
    throw bad_input("it takes too many small results at once: take them pack by pack, or in several jobs");

  database.run("UPDATE briefs SET brief = ?, checksum = ? WHERE job = ?", record.text, record.checksum, job);
  database.run("DELETE FROM job_inputs WHERE job = ? AND intake = 'shared'", job);
  claim_shared_inputs(database, job, files);
}

std::vector<File> inputs_of_pack(Database& database, const PackId& pack) {
  std::vector<JobInput> inputs = load_job_inputs(database, pack.job);
  std::erase_if(inputs, [](const JobInput& input) { return input.intake == Intake::shared; });
  if (inputs.empty()) return {};
  const JobBrief job = load_brief(database, pack.job);
  const PackData data = PackDataReader(database).load(pack);
  std::vector<File> files;
  for (auto& [source, intake] : inputs) {
    const std::string text = fill_placeholders(source.text(), {pack.index, job.columns, data.values});
    std::ranges::move(files_for_command(database, job, OutputOf::parse(text).value()),
                      std::back_inserter(files));
  }
  std::vector<File> all = data.files;
  all.insert(all.end(), files.begin(), files.end());
  all.insert(all.end(), job.inputs.begin(), job.inputs.end());
  check_files(all);
  return files;
}

}  // namespace traygrid::store
