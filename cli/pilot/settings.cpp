#include "cli/pilot/settings.hpp"

#include "cli/login.hpp"
#include "cli/session.hpp"
#include "common/log.hpp"
#include "common/os/host.hpp"
#include "common/plugin/job.hpp"
#include "common/protocol/shares.hpp"
#include "common/text/quantities.hpp"
#include "kernels/host/library.hpp"

namespace traygrid::cli::pilot {
namespace {

using namespace std::chrono_literals;

constexpr int generous_cpus = 4096;
constexpr std::uint64_t generous_memory_bytes = std::uint64_t{1} << 50;

std::chrono::milliseconds time_of(std::string_view flag, const std::string& text) {
  const auto time = blaming(flag, [&] { return parse_duration(text); });
  if (time < 100ms) throw bad_input("{}: '{}' is too short", flag, text);
  return time;
}

// The folder need not exist on this machine.
std::vector<Share> shares_of(const PilotOptions& options) {
  std::vector<Share> shares;
  for (const std::string& text : options.shares) {
    Share& share = shares.emplace_back(Share::parse(text));
    share.path = share_name(share.path);
  }
  return shares;
}

Hardware expected_hardware(const Allocation& allocation) {
  Hardware hardware{.os = os_name(),
                    .cpus = allocation.cpus.value_or(generous_cpus),
                    .memory_bytes = allocation.memory_bytes.value_or(generous_memory_bytes),
                    .gpus = std::vector<Card>(allocation.gpus)};
  for (const Backend backend : all_backends) {
    const bool gpu = backend == Backend::cuda || backend == Backend::opencl;
    if (!gpu || allocation.gpus > 0) hardware.paths.push_back({.backend = backend, .gpu = gpu});
  }
  return hardware;
}

Session patient_session(const Access& access, const std::stop_token& stop) {
  return {access, {Session::for_ever, Session::for_ever}, stop};
}

// The master knows a worker's token, but tells it nothing of the grid.
bool is_for_workers(const Access& access, const std::stop_token& stop) {
  try {
    patient_session(access, stop).get<GridStatus>("/grid");
    return false;
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::forbidden && error.kind() != Error::Kind::unauthenticated) throw;
    return error.kind() == Error::Kind::forbidden;
  }
}

Access make_worker_invite(const Access& login, const std::string& name, const std::stop_token& stop) {
  try {
    const auto reply =
        patient_session(login, stop).post<InviteReply>("/invites", InviteRequest{Role::worker, name});
    log::info("made a worker invite for the pilots; 'traygrid tokens' lists it as {}", name);
    return parse_invite(reply.invite);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::forbidden) throw;
    throw bad_input("pilots need a worker invite: ask the grid's admin for one, and give its file to --join");
  }
}

}  // namespace

std::chrono::milliseconds time_between_polls(const PilotOptions& options) {
  return std::min(time_of("--poll", options.poll), time_of("--idle", options.idle) / 2);
}

// The user's arguments come after ours, and so overrule them.
Fleet::Settings fleet_settings(const PilotOptions& options, const Folder& folder) {
  std::vector<std::string> arguments{"--job-name=traygrid-" + options.name, "--nodes=1", "--no-requeue",
                                     "--output=" + folder.log_pattern()};
  if (options.wall_time) {
    const auto minutes = std::chrono::floor<std::chrono::minutes>(time_of("--wall-time", *options.wall_time));
    if (minutes == 0min)
      throw bad_input("--wall-time {} is under a minute, which is Slurm's least", *options.wall_time);
    arguments.push_back(fmt::format("--time={}", minutes.count()));
  }
  arguments.insert(arguments.end(), options.sbatch_arguments.begin(), options.sbatch_arguments.end());
  arguments.push_back(folder.script());
  return {.name = options.name,
          .max_pilots = options.max_pilots,
          .max_queued = options.max_queued,
          .first_delay = 2 * time_between_polls(options),
          .surplus_time = time_of("--idle", options.idle) / 2,
          .sbatch_arguments = arguments};
}

std::vector<std::string> worker_arguments(const PilotOptions& options) {
  std::vector<std::string> arguments{"--leave-when-idle=" + options.idle, "--sandbox=" + options.sandbox,
                                     fmt::format("--cache-size={}", parse_size(options.cache_size))};
  if (options.allow_network) arguments.emplace_back("--allow-network");
  for (const std::string& tag : options.tags) {
    check_label("--tag", tag);
    arguments.push_back("--tag=" + tag);
  }
  for (const Share& share : shares_of(options)) arguments.push_back("--share=" + share.text());
  return arguments;
}

WorkerProfile expected_profile(const PilotOptions& options, const std::string& group,
                               const Allocation& allocation) {
  WorkerProfile profile{.name = options.name,
                        .version = TRAYGRID_VERSION,
                        .hardware = expected_hardware(allocation),
                        .tags = options.tags,
                        .apps = {{plugin::capability, 1}},
                        .allows_network = options.allow_network || options.sandbox == "off",
                        .shares = shares_of(options),
                        .pilot = Pilot{group}};
  if (allocation.wall_time) profile.pilot->term = term_within(*allocation.wall_time);
  for (const AppDescription& app : describe_apps()) profile.apps[app.name] = app.version;
  return profile;
}

Access find_worker_invite(const PilotOptions& options, const Access& last, const std::stop_token& stop) {
  if (options.invite) return read_invite(*options.invite);
  const std::optional<Access> login = find_access();
  const bool has_last = !last.urls.empty();
  if (!login && has_last) return last;
  if (!login) throw bad_input("pilots need a worker invite: give its file to --join, or log in as an admin");
  if (is_for_workers(*login, stop)) return *login;
  const bool same_grid = has_last && last.pin == login->pin;
  if (same_grid && is_for_workers({login->urls, last.pin, last.token}, stop)) {
    const auto grid = patient_session(*login, stop).get<GridStatus>("/grid");
    const bool takes_key = last.key.empty() && grid.role == Role::admin;  // As a new invite would.
    return {grid.urls, last.pin, last.token, takes_key ? grid.release_key : last.key};
  }
  return make_worker_invite(*login, options.name, stop);
}

}  // namespace traygrid::cli::pilot
