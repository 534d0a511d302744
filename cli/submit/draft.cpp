#include "cli/submit/draft.hpp"

#include "cli/submit/sharing.hpp"
#include "common/base/error.hpp"
#include "common/os/host.hpp"
#include "common/text/printable.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

// Cuts between characters, not within one.
std::string shortened(std::string text) {
  constexpr std::size_t longest = 60;
  if (text.size() <= longest) return text;
  std::size_t end = longest;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80) --end;
  return text.erase(end) + "...";
}

std::map<std::string, std::string> parse_env(const std::vector<std::string>& settings) {
  std::map<std::string, std::string> env;
  for (const std::string& setting : settings) {
    const auto equals = setting.find('=');
    if (equals == std::string::npos) throw bad_input("--env {}: write it as NAME=VALUE", setting);
    env[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  return env;
}

}  // namespace

Submission draft_job(const JobOptions& options) {
  Submission job;
  job.env = parse_env(options.env);
  job.collect = options.collect;
  job.collect_optional = options.collect_optional;
  if (!options.table && !(options.decimal_comma.empty() && options.encoding.empty()))
    throw bad_input("--decimal-comma and --encoding say how to read a --table, and there is none");
  job.checkpoint = options.checkpoint;
  if (options.checkpoint_every && options.checkpoint.empty())
    throw bad_input("--checkpoint-every needs --checkpoint, to say which files are to be saved");
  if (options.checkpoint_every) job.checkpoint_interval = parse_duration(*options.checkpoint_every);
  job.needs = {options.cpus, options.gpus, options.memory ? parse_size(*options.memory) : 0, options.os,
               options.tags};
  if (options.os.empty() && options.app.empty()) job.needs.os = os_name();
  if (options.backend) job.needs.backend = parse_backend(*options.backend);
  job.needs.network = options.network;
  job.needs.shares = parse_shares(options.shared);
  job.priority = options.priority;
  if (options.timeout) job.timeout = parse_duration(*options.timeout);
  job.retries = options.retries;
  job.max_failures = options.max_failures;
  job.replicas = options.replicas;
  job.duplicates = !options.no_duplicates;
  for (const std::int64_t earlier : options.after) job.after.push_back({earlier});

  options.app.empty() ? draft_command(options, job) : draft_app(options, job);
  const std::string default_name = shortened(printable(std::exchange(job.name, options.name.value_or(""))));
  check_submission(job);
  if (job.name.empty()) job.name = default_name;
  return job;
}

}  // namespace traygrid::cli
