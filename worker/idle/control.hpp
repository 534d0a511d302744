// What the tray and the owner's commands say to the agent over its local socket. Each request is answered
// with the worker's status. A tray may be older than its agent, so members are only ever added.
#pragma once

#include <boost/describe/enum.hpp>

#include <filesystem>

#include "worker/idle/readings.hpp"
#include "worker/idle/rules.hpp"

namespace traygrid::idle {

inline constexpr const char* socket_name = "agent.sock";

BOOST_DEFINE_ENUM_CLASS(Verb, status, pause, resume, set, reset, leave, finish)

struct Request {
  Verb verb = Verb::status;
  std::string name;   // Of the rule to set, or of the desktop that is sighted.
  std::string value;  // The rule's. For a pause: a time, "tomorrow", or nothing for no end.
  std::optional<Sighting> sighting;
};
BOOST_DESCRIBE_STRUCT(Request, (), (verb, name, value, sighting))

struct RunningJob {
  std::int64_t id = 0;
  std::string name;
  std::string owner;

  bool operator==(const RunningJob&) const = default;
};
BOOST_DESCRIBE_STRUCT(RunningJob, (), (id, name, owner))

// Over the whole life of the data folder.
struct Contribution {
  std::int64_t packs = 0;
  double core_seconds = 0;
};
BOOST_DESCRIBE_STRUCT(Contribution, (), (packs, core_seconds))

// What it has done for one person with one app. Jobs' names are not kept, since a job may be deleted.
struct Help {
  std::string owner;
  std::string app;
  Contribution given;
};
BOOST_DESCRIBE_STRUCT(Help, (), (owner, app, given))

BOOST_DEFINE_ENUM_CLASS(State, computing, waiting, paused, offline)

struct Status {
  State state = State::offline;
  std::string reason;  // Why it does not compute.
  std::vector<RunningJob> jobs;
  Contribution contributed;
  std::string url;  // Of the master.
  Choices rules;
  std::string limitation;    // For want of a sandbox, such as "takes only built-in apps". Usually empty.
  std::string remedy;        // What would end that.
  std::vector<Help> helped;  // The latest comes first.
  int cores_shed = 0;        // They are held back until the processor has cooled.
};
BOOST_DESCRIBE_STRUCT(Status, (),
                      (state, reason, jobs, contributed, url, rules, limitation, remedy, helped, cores_shed))

struct Reply {
  Status status;
  std::string refusal;
};
BOOST_DESCRIBE_STRUCT(Reply, (), (status, refusal))

// The sockets to try, given what was typed: by default this account's worker, and then the system's.
std::vector<std::filesystem::path> sockets_to_try(const std::string& socket, const std::string& data);

// Asks the first worker that listens. Throws `unavailable` if none does, and bad_input if it refuses.
Status ask_worker(const std::vector<std::filesystem::path>& sockets, const Request& request);

// Lines for people, the same in the tray's menu and in a terminal.
std::string headline(const Status& status);
std::string describe_limitation(const Status& status);
std::string describe_remedy(const Status& status);
std::string describe(const RunningJob& job);
std::string describe(const Contribution& contribution);
std::string describe(const Help& help);

// Sends the request and prints what comes of it.
void run_command(const std::vector<std::filesystem::path>& sockets, const Request& request, bool json);

}  // namespace traygrid::idle
