#include "worker/idle/control.hpp"

#include <fmt/format.h>

#include "common/base/error.hpp"
#include "common/os/host.hpp"
#include "common/protocol/json.hpp"
#include "common/text/printable.hpp"
#include "common/text/quantities.hpp"
#include "worker/idle/local_socket.hpp"
#include "worker/idle/platform.hpp"

namespace traygrid::idle {
namespace {

namespace fs = std::filesystem;

void print_status(const Status& status) {
  fmt::print("{}\n", headline(status));
  if (!status.limitation.empty())
    fmt::print("{}. {}\n", describe_limitation(status), describe_remedy(status));
  for (const RunningJob& job : status.jobs) fmt::print("{}\n", describe(job));
  fmt::print("{}\n", describe(status.contributed));
  for (const Help& help : status.helped) fmt::print("  {}\n", describe(help));
  fmt::print("\n");
  for (const auto& [name, value] : status.rules) fmt::print("{:<17}{}\n", name, printable(value));
}

std::string amount_of(const Contribution& contribution) {
  constexpr double seconds_per_hour = 3600;
  return fmt::format("{}, {:.1f} core-hours", counted(contribution.packs, "pack"),
                     contribution.core_seconds / seconds_per_hour);
}

}  // namespace

std::vector<fs::path> sockets_to_try(const std::string& socket, const std::string& data) {
  if (!socket.empty()) return {socket};
  if (!data.empty()) return {fs::path(data) / socket_name};
  return {data_folder() / "worker" / socket_name, system_socket()};
}

Status ask_worker(const std::vector<fs::path>& sockets, const Request& request) {
  std::vector<std::string> failures;
  for (const fs::path& socket : sockets) {
    try {
      auto reply = from_json<Reply>(call_local(socket, to_json(request)));
      if (!reply.refusal.empty()) throw bad_input("{}", reply.refusal);
      return std::move(reply.status);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::not_found) throw;
      failures.emplace_back(error.what());
    }
  }
  throw unavailable("no worker is running ({}); start it, or name its --data or --socket",
                    fmt::join(failures, "; "));
}

std::string headline(const Status& status) {
  switch (status.state) {
    case State::computing:
      if (status.cores_shed == 0) return "Computing";
      return fmt::format("Computing, on {} fewer until it has cooled", counted(status.cores_shed, "core"));
    case State::waiting: return "Waiting: " + printable(status.reason);
    case State::paused: return "Paused " + printable(status.reason);
    default: return "Offline: " + printable(status.reason);
  }
}

std::string describe_limitation(const Status& status) {
  return fmt::format("It {}, for want of a sandbox", printable(status.limitation));
}

std::string describe_remedy(const Status& status) { return "To mend that, " + printable(status.remedy); }

std::string describe(const RunningJob& job) {
  return printable(fmt::format("Job {} for {}: {}", job.id, job.owner, job.name));
}

std::string describe(const Contribution& contribution) { return "Contributed: " + amount_of(contribution); }

std::string describe(const Help& help) {
  const std::string what = help.app == "command" ? "Own programs" : help.app;
  return printable(fmt::format("{} for {}: {}", what, help.owner, amount_of(help.given)));
}

void run_command(const std::vector<fs::path>& sockets, const Request& request, bool json) {
  const Status status = ask_worker(sockets, request);
  if (json) {
    fmt::print("{}\n", to_json(status, json::Layout::indented));
  } else if (request.verb == Verb::leave) {
    fmt::print("This machine is leaving the grid. 'traygrid-worker --join INVITE' joins again.\n");
  } else if (request.verb == Verb::pause || request.verb == Verb::resume || request.verb == Verb::finish) {
    fmt::print("{}\n", headline(status));
  } else {
    print_status(status);
  }
}

}  // namespace traygrid::idle
