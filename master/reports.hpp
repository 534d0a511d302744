// What the master tells pages and scripts beyond common/protocol/status.hpp. schema/openapi.yaml documents
// these as JSON. Members that end in `_ms` are milliseconds since 1970.
#pragma once

#include "common/protocol/enum_names.hpp"
#include "common/protocol/status.hpp"

namespace traygrid {

inline std::int64_t wall_time_ms() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

// How many things are in each state, by the state's name.
using Tally = std::map<std::string, std::int64_t>;

template <DescribedEnum State>
Tally empty_tally() {
  Tally tally;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<State>>(
      [&](auto each) { tally[name_of(each.value)] = 0; });
  return tally;
}

struct Load {
  std::int64_t total = 0;
  std::int64_t busy = 0;
};
BOOST_DESCRIBE_STRUCT(Load, (), (total, busy))

struct Pool {
  Tally workers = empty_tally<WorkerState>();
  Load cpus;  // The total is what is on offer now.
  Load gpus;
};
BOOST_DESCRIBE_STRUCT(Pool, (), (workers, cpus, gpus))

struct Backlog {
  std::int64_t waiting = 0;
  std::int64_t running = 0;
};
BOOST_DESCRIBE_STRUCT(Backlog, (), (waiting, running))

struct Throughput {
  std::int64_t at_ms = 0;  // When the interval began.
  std::int64_t packs = 0;
};
BOOST_DESCRIBE_STRUCT(Throughput, (), (at_ms, packs))

struct Overview : Pool {
  Tally jobs;
  Backlog packs;
  std::vector<Throughput> throughput;
};
BOOST_DESCRIBE_STRUCT(Overview, (Pool), (jobs, packs, throughput))

struct Span {
  int round = 1;
  std::int64_t index = 1;
  PackState state = PackState::running;
  std::int64_t from_ms = 0;
  std::int64_t to_ms = 0;
};
BOOST_DESCRIBE_STRUCT(Span, (), (round, index, state, from_ms, to_ms))

struct Lane {
  std::string worker;
  std::vector<Span> spans;
};
BOOST_DESCRIBE_STRUCT(Lane, (), (worker, spans))

struct Timeline {
  std::int64_t from_ms = 0;
  std::int64_t to_ms = 0;
  bool truncated = false;
  std::vector<Lane> lanes;
};
BOOST_DESCRIBE_STRUCT(Timeline, (), (from_ms, to_ms, truncated, lanes))

// Packs that have failed in the same way.
struct Cause {
  std::string error;
  std::optional<int> exit_code;
  std::string last_line;  // The first one printed this last. The others' may differ in their numbers.
  std::int64_t count = 0;
  int round = 1;
  std::vector<std::int64_t> indices;  // The first few.
  std::vector<std::string> workers;   // Likewise.
  std::string stderr;                 // The end of the first one's.
};
BOOST_DESCRIBE_STRUCT(Cause, (), (error, exit_code, last_line, count, round, indices, workers, stderr))

struct Failures {
  std::vector<Cause> items;
  bool truncated = false;
};
BOOST_DESCRIBE_STRUCT(Failures, (), (items, truncated))

struct RoundFigures {
  int round = 1;
  std::map<std::string, double> figures;
};
BOOST_DESCRIBE_STRUCT(RoundFigures, (), (round, figures))

struct DeletedJob {
  JobId id;
};
BOOST_DESCRIBE_STRUCT(DeletedJob, (), (id))

struct TicketRequest {
  std::string path;
};
BOOST_DESCRIBE_STRUCT(TicketRequest, (), (path))

struct TicketReply {
  std::string url;
};
BOOST_DESCRIBE_STRUCT(TicketReply, (), (url))

}  // namespace traygrid
