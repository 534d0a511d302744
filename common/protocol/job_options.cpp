#include "common/protocol/job_options.hpp"

#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>
#include <fmt/format.h>

#include <ranges>

#include "common/base/field.hpp"
#include "common/base/text.hpp"
#include "common/protocol/json.hpp"
#include "common/text/quantities.hpp"

namespace traygrid {
namespace {

using std::chrono::milliseconds;
using Type = JobOption::Type;

std::vector<JobOption> rows() {
  using enum JobOption::Scope;
  const std::string job = "The job";
  const std::string own = "The command";
  const std::string needs = "What one pack needs";
  const std::string failures = "Failures and slow packs";
  const std::string long_runs = "Your software, and long runs";
  // clang-format off
  return {
      {"name", "name", job, "Name", "TEXT", "What to call the job; by default, what it runs"},
      {"priority", "priority", job, "Priority", "N", "Higher goes first; only admins go above 0",
       any, -max_priority, max_priority},
      {"max-running", "max_running", job, "Packs at once", "N",
       "Run at most so many packs at once, as a licence or a server may require", any, 1, IndexSet::max_size},
      {"after", "after", job, "After job", "JOB", "Begin only once these jobs are done"},
      {"notify", "notify", job, "Notify", "URL|mailto:ADDRESS",
       "Webhooks and mail addresses to tell when the job has ended, among those that the admin allows"},
      {"collect", "collect", own, "Files to bring back", "GLOB",
       "Patterns of the files to bring back; stdout and stderr always come back", command},
      {"collect-optional", "collect_optional", own, "Optional files", "GLOB",
       "Patterns of the files to bring back if they are there", command},
      {"env", "env", own, "Variables", "NAME=VALUE", "Variables for the pack's environment", command},
      {"cpus", "needs.cpus", needs, "Cores", "N",
       "Cores for each pack; by default one for a command, and what is free for an app", any, 1, 4096},
      {"gpus", "needs.gpus", needs, "GPUs", "N", "GPUs for each pack", any, 0, 64},
      {"gpu-maker", "needs.gpu_maker", needs, "Maker of the GPUs", "NAME", "Whose GPUs --gpus means; by default NVIDIA's",
       command, {}, {}, {"nvidia", "amd", "intel", "other"}},
      {"memory", "needs.memory_bytes", needs, "Memory", "SIZE",
       "Memory for each pack, such as 4G; a command may use no more"},
      {"os", "needs.os", needs, "System", "NAME",
       "Run only on this system; by default a command runs on its submitter's, and an app on any",
       any, {}, {}, {"linux", "windows", "any"}},
      {"backend", "needs.backend", needs, "Compute path", "NAME", "Force an app's compute path",
       app, {}, {}, {"cuda", "opencl", "openmp", "serial"}},
      {"needs", "needs.tags", needs, "Tags of the worker", "TAG", "Run only on workers with these tags"},
      {"network", "needs.network", needs, "Use the network", "",
       "Let packs reach the network, on workers whose owners allow it", command},
      {"timeout", "timeout", failures, "Time limit", "TIME", "Fail a pack that runs longer, such as 90s or 1h30m"},
      {"retries", "retries", failures, "Retries", "N", "How often a failed pack is tried again", any, 0, 1000},
      {"max-failures", "max_failures", failures, "Stop after failures", "N",
       "Stop after so many failed packs; 0 for never, and by default 20 if none is done", any, 0, IndexSet::max_size},
      {"replicas", "replicas", failures, "Replicas", "N",
       "Run each pack on so many machines, and accept what most agree on", any, 1, 9},
      {"duplicates", "duplicates", failures, "Duplicate slow packs", "",
       "Let an idle worker run a second copy of a slow pack"},
      {"checkpoint", "checkpoint", long_runs, "Checkpoint files", "GLOB",
       "Patterns of the files to save while a pack runs, and to restore for its next attempt", command},
      {"checkpoint-every", "checkpoint_interval", long_runs, "Checkpoint interval", "TIME",
       "How often those files are saved", command},
      {"shared", "needs.shares", "Data on a file server", "Shared folders", "PATH[:rw]",
       "Read inputs under these folders in place, on workers that share them; :rw also lets packs write there"},
  };
  // clang-format on
}

// Each type that an option's member may have is described here, and has a `take` below.
template <typename T>
constexpr std::optional<Type> type_of = []() -> std::optional<Type> {
  if (std::is_same_v<T, std::string> || std::is_same_v<T, Backend>) return Type::text;
  if (std::is_same_v<T, int>) return Type::integer;
  if (std::is_same_v<T, std::uint64_t>) return Type::size;
  if (std::is_same_v<T, milliseconds>) return Type::duration;
  if (std::is_same_v<T, bool>) return Type::flag;
  if (std::is_same_v<T, std::vector<std::string>>) return Type::texts;
  if (std::is_same_v<T, std::map<std::string, std::string>>) return Type::variables;
  if (std::is_same_v<T, JobIds>) return Type::jobs;
  if (std::is_same_v<T, std::vector<Share>>) return Type::shares;
  return std::nullopt;
}();
template <typename T>
constexpr std::optional<Type> type_of<std::optional<T>> = type_of<T>;

void take(std::string& text, const std::string& typed) { text = typed; }
void take(Backend& backend, const std::string& typed) { backend = parse_backend(typed); }
void take(std::uint64_t& bytes, const std::string& typed) { bytes = parse_size(typed); }
void take(milliseconds& time, const std::string& typed) { time = parse_duration(typed); }
void take(bool& flag, const std::string& /*typed*/) { flag = !flag; }
void take(std::vector<std::string>& texts, const std::string& typed) { texts.push_back(typed); }

void take(int& number, const std::string& typed) {
  const auto parsed = parse_integer(std::string_view(typed).substr(typed.starts_with('+') ? 1 : 0));
  if (!parsed || !std::in_range<int>(*parsed))
    throw bad_input("'{}' is not a whole number of a usual size", typed);
  number = static_cast<int>(*parsed);
}

void take(std::map<std::string, std::string>& variables, const std::string& typed) {
  const auto equals = typed.find('=');
  if (equals == std::string::npos) throw bad_input("'{}' sets no variable: write it as NAME=VALUE", typed);
  variables[typed.substr(0, equals)] = typed.substr(equals + 1);
}

void take(JobIds& jobs, const std::string& typed) {
  for (const auto word : std::views::split(typed, ',')) {
    const auto id = parse_integer({word.begin(), word.end()});
    if (!id) throw bad_input("'{}' is not the number of a job", typed);
    jobs.push_back({*id});
  }
}

void take(std::vector<Share>& shares, const std::string& typed) { shares.push_back(Share::parse(typed)); }

template <typename T>
void take(std::optional<T>& value, const std::string& typed) {
  take(value.emplace(), typed);
}

using Texts = std::vector<std::string>;

Texts spelt(const std::string& text) { return {text}; }
Texts spelt(const Texts& texts) { return texts; }
Texts spelt(Backend backend) { return {name_of(backend)}; }
Texts spelt(int number) { return {std::to_string(number)}; }
Texts spelt(bool /*flag*/) { return {""}; }

Texts spelt(std::uint64_t bytes) {
  std::string_view units = " KMGT";
  for (; bytes % 1024 == 0 && units.size() > 1; bytes /= 1024) units.remove_prefix(1);
  return {std::to_string(bytes).append(trim(units.substr(0, 1)))};
}

Texts spelt(milliseconds time) {
  using namespace std::chrono_literals;
  for (const auto& [unit, name] : {std::pair<milliseconds, const char*>(1h, "h"), {1min, "m"}, {1s, "s"}}) {
    if (time % unit == 0ms) return {std::to_string(time / unit) + name};
  }
  return {std::to_string(time.count()) + "ms"};
}

Texts spelt(const std::map<std::string, std::string>& variables) {
  Texts texts;
  for (const auto& [name, value] : variables) texts.push_back(fmt::format("{}={}", name, value));
  return texts;
}

Texts spelt(const JobIds& jobs) {
  Texts texts;
  for (const JobId job : jobs) texts.push_back(std::to_string(job.value));
  return texts;
}

Texts spelt(const std::vector<Share>& shares) {
  Texts texts;
  for (const Share& share : shares) texts.push_back(share.text());
  return texts;
}

template <typename T>
Texts spelt(const std::optional<T>& value) {
  return value ? spelt(*value) : Texts();
}

// Calls `visit` with the member at `path`.
template <typename Struct>
void visit_member(Struct& object, std::string_view path, const auto& visit) {
  using namespace boost::describe;
  using Members = describe_members<std::remove_const_t<Struct>, mod_public | mod_inherited>;
  boost::mp11::mp_for_each<Members>([&](auto member) {
    auto& value = object.*member.pointer;
    using T = std::remove_cvref_t<decltype(value)>;
    if (path.substr(0, path.find('.')) != member.name) return;
    if constexpr (std::is_same_v<T, Needs>) {
      visit_member(value, path.substr(path.find('.') + 1), visit);
    } else if constexpr (type_of<T>.has_value()) {
      visit(value);
    }
  });
}

std::string json_of(const Submission& job, const JobOption& option) {
  std::string text;
  visit_member(job, option.member, [&](const auto& value) { text = to_json(value); });
  return text;
}

JobOption completed(JobOption option) {
  const Submission usual;
  visit_member(usual, option.member, [&]<typename T>(const T& value) {
    option.type = *type_of<T>;
    if constexpr (std::is_same_v<T, int>) option.fallback = std::to_string(value);
    if constexpr (std::is_same_v<T, bool>) option.fallback = value ? "true" : "";
    if constexpr (std::is_same_v<T, milliseconds>) option.fallback = format_duration(value);
  });
  return option;
}

void check_value(const JobOption& option, const std::string& json) {
  const std::string what = option.member.substr(option.member.rfind('.') + 1);
  if (option.least && option.most) {
    if (const auto number = from_json<int>(json); number < *option.least || number > *option.most)
      throw bad_input("{} must be from {} to {}, not {}", what, *option.least, *option.most, number);
  }
  if (!option.choices.empty() && std::ranges::count(option.choices, from_json<std::string>(json)) == 0)
    throw bad_input("{} must be one of {}, not {}", what, fmt::join(option.choices, ", "), json);
}

}  // namespace

const std::vector<JobOption>& job_options() {
  static const std::vector<JobOption> options = [] {
    std::vector<JobOption> all = rows();
    std::ranges::transform(all, all.begin(), completed);
    return all;
  }();
  return options;
}

void set_option(Submission& job, const JobOption& option, const std::string& typed) {
  blaming("--" + option.name,
          [&] { visit_member(job, option.member, [&](auto& value) { take(value, typed); }); });
}

void reset_option(Submission& job, const JobOption& option) {
  const std::string usual = json_of({}, option);
  visit_member(job, option.member,
               [&]<typename T>(T& value) { value = usual == "null" ? T() : from_json<T>(usual); });
}

std::vector<std::string> typed_values(const Submission& job, const JobOption& option) {
  Texts texts;
  if (json_of(job, option) != json_of({}, option))
    visit_member(job, option.member, [&](const auto& value) { texts = spelt(value); });
  return texts;
}

void check_options(const Submission& job, JobOption::Scope scope) {
  const Submission usual;
  for (const JobOption& option : job_options()) {
    const std::string value = json_of(job, option);
    if (value == json_of(usual, option)) continue;
    check_field(option.member, [&] {
      if (option.scope != JobOption::Scope::any && option.scope != scope)
        throw bad_input("{} is only for {}s, and not for {}", option.name, name_of(option.scope), job.app);
      check_value(option, value);
    });
  }
}

}  // namespace traygrid
