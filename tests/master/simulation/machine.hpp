// A worker as the protocol sees it. Its packs take simulated time, and print the number of their attempt.
#pragma once

#include "tests/master/simulation/master.hpp"

namespace traygrid::simulation {

class Machine {
 public:
  // How an attempt ends, and after how long at this machine's speed.
  using Fate = std::function<Result(const scheduler::Attempt&)>;

  Machine(WorkerId id, int cpus, Fate fate) : id_(id), cpus_(cpus), fate_(std::move(fate)) {}

  WorkerId id() const { return id_; }
  bool is_connected() const { return connected_; }

  // Loses all but the results that it keeps on disk.
  void crash();
  void connect(Master& master);
  void compute(Time step);
  // The next request, if one is due.
  std::optional<SyncRequest> poll(Time now);
  // Returns the results that the master has said it accepted, each with its pack.
  std::vector<std::pair<PackId, Result>> receive(std::int64_t sequence, const SyncReply& answer);

 private:
  struct Held {
    scheduler::Attempt attempt;
    Result result;
    Time spent{};
    bool seated = false;
    bool frozen = false;
  };

  void seat_what_fits();
  void hand_back(AttemptId id);

  WorkerId id_;
  int cpus_;
  Fate fate_;
  int session_ = 0;
  bool connected_ = false;
  std::int64_t sequence_ = 0;
  std::optional<Time> asked_at_;
  bool has_news_ = false;
  std::map<AttemptId, Held> held_;
  std::map<AttemptId, std::pair<PackId, Result>> outbox_;
};

}  // namespace traygrid::simulation
