#include "master/store/submissions.hpp"

#include <algorithm>

#include "common/protocol/execution.hpp"
#include "common/protocol/output_of.hpp"
#include "master/store/checksums.hpp"
#include "master/store/leases.hpp"
#include "master/store/pack_data.hpp"
#include "master/store/retention.hpp"

namespace traygrid::store {
namespace {

struct Origin {
  std::vector<LocalPath> paths;
  std::vector<std::string> job_inputs;
  std::size_t own_inputs = 0;  // In the brief, the results of other jobs come to follow these.
};
BOOST_DESCRIBE_STRUCT(Origin, (), (paths, job_inputs, own_inputs))

void restore_origin(Database& database, JobId id, Submission& job) {
  Rows rows = database.query("SELECT origin, checksum FROM origins WHERE job = ?", id);
  if (!rows.next()) return;
  auto origin = take_if_sound<Origin>(rows);
  if (!origin)
    throw conflict("{}: submit it again", DamagedRecord{DamagedRecord::Kind::brief, id}.description());
  job.origin = std::move(origin->paths);
  job.job_inputs = std::move(origin->job_inputs);
  job.inputs.resize(origin->own_inputs);
}

// This undoes gather_job_inputs.
void name_sources_in_params(Submission& job) {
  for (const std::string& input : std::exchange(job.job_inputs, {})) {
    const std::string folder = OutputOf::parse(input).value().folder();
    const auto restore = [&](std::string& name) {
      if ((name + '/').starts_with(folder + '/')) name[name.find('-')] = ':';
    };
    for (auto& [option, value] : job.params) {
      if (auto* name = std::get_if<std::string>(&value)) restore(*name);
      if (auto* names = std::get_if<std::vector<std::string>>(&value)) std::ranges::for_each(*names, restore);
    }
  }
}

// A file on a share is read as it is when the next job runs.
void forget_stamps(std::vector<File>& files) {
  for (File& file : files) {
    if (!file.path.empty()) file = {.name = file.name, .executable = file.executable, .path = file.path};
  }
}

void detach_plugin(Submission& job) {
  std::erase_if(job.inputs, [&](const File& file) { return file.name == job.software; });
  job.software.clear();
  job.env.clear();
}

void load_packs(Database& database, JobId id, const IndexSet& indices, Submission& job) {
  if (!job.table && !database.has_rows("SELECT 1 FROM pack_data WHERE job = ? LIMIT 1", id)) return;
  PackDataReader reader(database);
  const auto add = [&](std::int64_t index) {
    PackData data = reader.load({id, 1, index});
    forget_stamps(data.files);
    if (!data.files.empty()) job.pack_inputs[std::to_string(index)] = std::move(data.files);
    if (job.table) job.table->rows.begin_row();
    for (const std::string& cell : data.values) job.table->rows.add_cell(cell);
  };
  if (job.table) {
    for (auto index = indices.first(); index; index = indices.after(*index)) add(*index);
  } else {
    std::ranges::for_each(database.all<std::int64_t>("SELECT idx FROM pack_data WHERE job = ?", id), add);
  }
}

}  // namespace

void add_origin(Database& database, JobId id, const Submission& job) {
  if (job.origin.empty() && job.job_inputs.empty()) return;
  const CheckedJson record(Origin{job.origin, job.job_inputs, job.inputs.size()});
  database.run("INSERT INTO origins VALUES (?, ?, ?)", id, record.text, record.checksum);
}

Submission load_submission(Database& database, JobId id, bool with_packs) {
  const JobBrief brief = load_brief(database, id);
  Submission job{brief};
  restore_origin(database, id, job);
  std::erase_if(job.after, [&](JobId earlier) { return has_gone(database, earlier); });
  forget_stamps(job.inputs);
  const Execution execution = execution_of(job);
  if (execution.loads_plugin) detach_plugin(job);
  if (execution.has_rounds()) {
    name_sources_in_params(job);
    return job;
  }
  if (job.needs.os.empty()) job.needs.os = "any";
  const auto indices = database.one<IndexSet>("SELECT indices FROM rounds WHERE job = ?", id).value();
  if (!brief.columns.empty()) job.table = {brief.columns};
  if (!job.table && indices.text() != "1") job.array = indices;
  if (with_packs) load_packs(database, id, indices, job);
  return job;
}

std::vector<std::pair<JobId, JobId>> list_takings(Database& database) {
  std::vector<std::pair<JobId, JobId>> takings;
  Rows rows =
      database.query("SELECT job, origin, checksum FROM origins WHERE origin LIKE ? ORDER BY job", "%job:%");
  while (rows.next()) {
    const auto job = rows.take<JobId>();
    const Origin origin = take_if_sound<Origin>(rows).value_or(Origin());
    for (const std::string& input : origin.job_inputs)
      takings.emplace_back(job, OutputOf::parse(input).value().job);
  }
  return takings;
}

}  // namespace traygrid::store
