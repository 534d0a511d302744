#include "master/store/job_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/base/text.hpp"
#include "common/results/pack_files.hpp"
#include "common/results/packs_csv.hpp"
#include "common/text/quantities.hpp"
#include "master/store/job_views.hpp"
#include "master/store/leases.hpp"

namespace traygrid::store {
namespace {

constexpr std::int64_t max_packs = 250'000;
constexpr std::size_t packs_per_page = 1000;
constexpr const char* table_name = "packs.csv";

void require_made(const JobStatus& job, bool is_made, const OutputOf& source) {
  if (is_made) return;
  if (!has_ended(job.state)) throw unavailable("{} is yet to be made", source.text());
  throw bad_input("{} was not made, as job {} did not succeed", source.text(), job.id);
}

std::vector<File> files_of_all_packs(Database& database, const JobStatus& job) {
  if (job.packs.total > max_packs)
    throw bad_input("job {} has more than {} packs, which is too many for one input", job.id, max_packs);
  std::vector<File> files;
  std::string table = packs_csv_header(job.columns);
  PackQuery query{.limit = packs_per_page, .with_details = true};
  for (bool has_more = true; has_more;) {
    Page<PackDetail> page = list_packs(database, job, query);
    has_more = page.next.has_value();
    if (has_more) query.after = page.items.back().index;
    for (PackDetail& pack : page.items) {
      table += packs_csv_line(pack);
      std::ranges::move(files_of(std::move(pack)), std::back_inserter(files));
    }
  }
  files.push_back({table_name, {inline_part(table)}});
  return files;
}

// The least that holds `source`.
std::vector<File> neighbourhood_of(Database& database, const OutputOf& source) {
  const auto job = find_job(database, source.job);
  if (!job) throw bad_input("{}: job {} has been deleted", source.text(), source.job);
  const bool has_packs = !job->has_outputs;
  if (has_packs && !source.path.empty() && source.path != table_name) {
    const auto index = parse_integer(source.path.substr(0, source.path.find('/')));
    auto pack = index ? find_pack(database, *job, 1, *index) : std::nullopt;
    if (!pack) return {};
    require_made(*job, pack->state == PackState::done, source);
    return files_of(std::move(*pack));
  }
  require_made(*job, job->state == JobState::done, source);
  return has_packs ? files_of_all_packs(database, *job)
                   : load_plan(database, job->id).value_or(PlanOutput{}).outputs;
}

// They are named from the folder that the job was submitted in, as its outputs name them.
std::vector<File> inputs_of(const JobBrief& job) {
  const std::string within =
      std::filesystem::path(job.working_folder).lexically_relative(job.inputs_folder).generic_string() + '/';
  std::vector<File> inputs = job.inputs;
  for (File& file : inputs) {
    if (file.name.starts_with(within)) file.name.erase(0, within.size());
  }
  return inputs;
}

// A list that the job took from another names its images from that job's folder, and the job's own lists
// repeat those names. A name that two files could have is left out.
std::vector<File> inputs_beside_taken_lists(const JobBrief& job) {
  std::set<std::string> folders;
  for (const auto& [option, value] : job.params) {
    const std::string list = to_string(value);
    if (!list.starts_with("job-") || !lower_case(list).ends_with(".star")) continue;
    for (auto slash = list.find('/'); slash != std::string::npos; slash = list.find('/', slash + 1))
      folders.insert(list.substr(0, slash + 1));
  }
  std::map<std::string, std::vector<File>> by_name;
  for (const File& input : inputs_of(job)) {
    for (const std::string& folder : folders) {
      if (input.name.starts_with(folder)) by_name[input.name.substr(folder.size())].push_back(input);
    }
  }
  std::vector<File> files;
  for (const auto& [name, candidates] : by_name) {
    if (candidates.size() == 1) files.emplace_back(candidates.front()).name = name;
  }
  return files;
}

}  // namespace

std::vector<File> results_at(Database& database, const OutputOf& source) {
  constexpr std::size_t most_named = 5;
  std::vector<File> found;
  std::vector<std::string> others;
  for (File& file : neighbourhood_of(database, source)) {
    if (source.path.empty() || file.name == source.path || file.name.starts_with(source.path + '/')) {
      found.push_back(std::move(file));
    } else if (others.size() < most_named) {
      others.push_back(std::move(file.name));
    }
  }
  if (!found.empty()) return found;
  if (others.empty())
    throw bad_input(
        "there is no {}: a command's results lie in a folder for each pack, as in job:{}/1/stdout",
        source.text(), source.job);
  throw bad_input("there is no {}: that job has such files as {}", source.text(), fmt::join(others, ", "));
}

std::vector<File> results_around(Database& database, const OutputOf& source) {
  std::vector<File> files = neighbourhood_of(database, source);
  if (!lower_case(source.path).ends_with(".star")) return files;
  std::set<std::string> names;
  for (const File& file : files) names.insert(file.name);
  const JobBrief job = load_brief(database, source.job);
  for (const std::vector<File>& inputs : {inputs_of(job), inputs_beside_taken_lists(job)}) {
    std::ranges::copy_if(inputs, std::back_inserter(files),
                         [&](const File& input) { return names.insert(input.name).second; });
  }
  return files;
}

}  // namespace traygrid::store
