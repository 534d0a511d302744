#include "cli/watch/intake.hpp"

#include <algorithm>
#include <ranges>

#include "cli/follow.hpp"
#include "cli/submit/hashing.hpp"
#include "cli/submit/send.hpp"
#include "cli/submit/sharing.hpp"
#include "cli/submit/software.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/file_times.hpp"
#include "common/text/printable.hpp"

namespace traygrid::cli::watching {
namespace {

namespace fs = std::filesystem;

// The rest before a waiting file is judged again is this many times what that took.
constexpr int rest_per_judgement = 10;

struct Submitted {
  JobId job;
  std::string file;
  int step = 1;

  BOOST_DESCRIBE_CLASS(Submitted, (), (job, file, step), (), ())
};

std::string existing_file(const std::string& name, const Sighting& sighting) {
  return sha256(name + '\n' + sighting.identity);
}

// Nothing can follow a job that has been deleted.
bool lacks_steps(const Chain& chain, std::size_t steps) {
  return chain.size() < steps &&
         std::ranges::all_of(chain, [](const WatchedJob& job) { return job.state.has_value(); });
}

}  // namespace

void Intake::skip_existing_files() {
  ExistingFiles existing;
  for (const auto& [name, sighting] : folder_.sightings())
    existing.files.push_back(existing_file(name, sighting));
  existing =
      session_.post<ExistingFiles>(fmt::format("/watches/{}/existing-files", history_.watch()), existing);
  skipped_.insert(existing.files.begin(), existing.files.end());
}

bool Intake::take_files() {
  std::erase_if(verdicts_, [&](const auto& each) { return !folder_.sightings().contains(each.first); });
  bool needs_time = false;
  for (const auto& [name, sighting] : folder_.sightings()) {
    Verdict& verdict = verdicts_[name];
    if (verdict.stamp != sighting.stamp) {
      verdict = {.stamp = sighting.stamp, .reason = verdict.reason};
      refusals_.forget(name);
    }
    if (!verdict.is_final && refusals_.is_due(name)) needs_time = attend(name, verdict) || needs_time;
  }
  finish_chains_of_gone_files();
  return needs_time;
}

bool Intake::attend(const std::string& name, Verdict& verdict) try {
  const Clock::time_point start = Clock::now();
  if (start < verdict.next_look) return verdict.reason.empty();
  const std::optional<Wait> wait = take({folder_.path(), name});
  verdict.is_final = !wait;
  if (!wait) {
    refusals_.forget(name);
    verdict.reason.clear();
    return false;
  }
  verdict.next_look = Clock::now() + std::min<Clock::duration>(rest_per_judgement * (Clock::now() - start),
                                                               std::chrono::seconds(10));
  if (std::exchange(verdict.reason, wait->reason) != wait->reason && !wait->reason.empty())
    say("{} waits: {}", name, wait->reason);
  return wait->reason.empty();
} catch (const std::runtime_error& error) {
  if (session_.stop().stop_requested()) throw;
  if (std::error_code absent; fs::exists(folder_.path() / name, absent))
    refusals_.note(name, fmt::format("{} is refused for now: {}", name, error.what()));
  return false;
}

std::optional<Wait> Intake::take(const Arrival& arrival) {
  const Sighting& sighting = folder_.sightings().at(arrival.name);
  const Chain* latest = history_.latest_of(arrival.name);
  if (latest != nullptr && latest->front().fingerprint.stamp == sighting.stamp)
    return add_missing_steps(arrival);
  if (skipped_.contains(existing_file(arrival.name, sighting))) return std::nullopt;
  if (auto wait = folder_.wait_for(arrival.name)) return wait;
  check_file_name(arrival.name);
  return take_changed(arrival);
}

// Its stamp is new, but it may only have been touched, copied over again or renamed.
std::optional<Wait> Intake::take_changed(const Arrival& arrival) {
  const Sighting& sighting = folder_.sightings().at(arrival.name);
  history_.read_new_jobs();
  const Chain* latest = history_.latest_of(arrival.name);
  const Chain* former = latest == nullptr ? chain_under_former_name(sighting) : nullptr;
  // The rename may yet make that job fail, if it reads the file in place.
  if (former != nullptr && !has_ended(former->front().state.value_or(JobState::done)))
    return Wait{fmt::format("under its former name it has job {}, which has not ended", former->front().job)};

  const Fingerprint fingerprint{sighting.stamp, sighting.identity, contents_of(arrival)};
  const auto is_for_these_contents = [&](const Chain* chain) {
    return chain != nullptr && chain->front().fingerprint.contents == fingerprint.contents;
  };
  if (is_for_these_contents(former) && former->front().state.value_or(JobState::done) == JobState::done) {
    say("{} has had job {} under its former name", arrival.name, former->front().job);
    return std::nullopt;
  }
  if (!is_for_these_contents(latest)) {
    const int version = latest == nullptr ? 1 : latest->front().version + 1;
    if (auto wait = submit(arrival, {.version = version, .fingerprint = fingerprint}, {})) return wait;
    // Another watcher may have got there first, with other contents.
    if (!is_for_these_contents(history_.latest_of(arrival.name))) return Wait();
  }
  return add_missing_steps(arrival);
}

std::optional<Wait> Intake::add_missing_steps(const Arrival& arrival) {
  for (;;) {
    const Chain& chain = *history_.latest_of(arrival.name);
    if (!lacks_steps(chain, steps_.size())) return std::nullopt;
    std::vector<JobId> earlier;
    std::ranges::transform(chain, std::back_inserter(earlier), &WatchedJob::job);
    const WatchedFile file{.version = chain.front().version, .fingerprint = chain.front().fingerprint};
    if (auto wait = submit(arrival, file, earlier)) return wait;
    if (history_.latest_of(arrival.name)->size() == earlier.size()) return Wait();
  }
}

// If the master has a job for this step already, that is the one that it gives back.
std::optional<Wait> Intake::submit(const Arrival& arrival, WatchedFile file,
                                   const std::vector<JobId>& earlier) {
  const Step& step = steps_.at(earlier.size());
  Submission draft = step.draft(arrival, earlier);
  std::optional<Wait> wait;
  for (const File* input : local_files_of(draft)) {
    if (auto own = folder_.wait_for_companion(arrival, input->path)) wait = std::move(own);
  }
  if (wait) return wait;
  const SoftwareArchive software(step.options(), draft, session_.stop());
  send_files(session_, draft);
  if (folder_.sightings().contains(arrival.name) && !folder_.is_unchanged(arrival.name)) return Wait();

  file.watch = history_.watch();
  file.folder = printable(folder_.path().string());
  file.name = arrival.name;
  file.step = static_cast<int>(earlier.size()) + 1;
  draft.watched = file;
  const JobId job = post_job(session_, draft).id;
  print(typed_.json ? to_json(Submitted{job, file.name, file.step}) + '\n'
                    : fmt::format("{}\t{}\n", job, printable(file.name)));
  history_.read_new_jobs();
  if (earlier.empty()) check_runnable(session_, job, IfUnrunnable::warn);
  return std::nullopt;
}

// While its first name still leads to it, it is a second link, and so a file of its own.
const Chain* Intake::chain_under_former_name(const Sighting& sighting) const {
  const Chain* chain = history_.with_identity(sighting.identity);
  const auto has_former_name = [&](const auto& each) {
    return each.second.identity == sighting.identity && sha256(each.first) == chain->front().name_sha256;
  };
  return chain == nullptr || std::ranges::any_of(folder_.sightings(), has_former_name) ? nullptr : chain;
}

// A file that workers read in place may be huge and far away, so its size and time stand for it.
std::string Intake::contents_of(const Arrival& arrival) const {
  Submission shares;
  if (const auto& typed = steps_.front().options().typed; typed.contains("shared"))
    take_options({.typed = {{"shared", typed.at("shared")}}}, shares);
  const bool is_shared = shared_name(shares, arrival.path()).has_value();
  std::vector<File> files;
  for (const fs::path& path : Snapshot::of(arrival.path()).files)
    files.push_back({.name = path.lexically_relative(arrival.path()).generic_string(),
                     .path = fs::canonical(path).string()});
  std::vector<File*> to_hash;
  to_hash.reserve(files.size());
  for (File& file : files) to_hash.push_back(&file);
  if (!is_shared) hash_files(to_hash, std::nullopt, session_.stop());

  Sha256 contents;
  for (const File& file : files) {
    contents.add(file.name + '\n');
    if (is_shared) contents.add(fmt::format("{} {}\n", fs::file_size(file.path), modified_us_of(file.path)));
    for (const Part& part : file.parts) contents.add(part.sha256 + '\n');
  }
  return contents.finish();
}

// A watcher was killed between two steps of a file, which has been taken away since.
void Intake::finish_chains_of_gone_files() {
  std::vector<std::string> names;
  for (const auto& versions : std::views::values(history_.files())) {
    const Chain& chain = versions.rbegin()->second;
    if (lacks_steps(chain, steps_.size()) && !folder_.sightings().contains(*chain.front().name))
      names.push_back(*chain.front().name);
  }
  for (const std::string& name : names) {
    try {
      check_file_name(name);
      if (refusals_.is_due(name)) add_missing_steps({folder_.path(), name});
    } catch (const std::runtime_error& error) {
      if (session_.stop().stop_requested()) throw;
      refusals_.note(name, fmt::format("{} has gone before it had all its jobs: {}", name, error.what()));
    }
  }
}

}  // namespace traygrid::cli::watching
