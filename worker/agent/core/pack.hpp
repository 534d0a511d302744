// A pack's life on this worker, from its lease to the master's receipt.
//
//   Queued <-> Seated -> Running <-> Frozen
//                           |          |
//                           +-> SavingState
//                           v          v
//                          PendingVerdict -> Uploading <-> Reporting
//
// A pack that fails early or is handed back goes from any state straight to one of the last two. The master
// may stop a pack in any state, and it is then forgotten.
#pragma once

#include <variant>

#include "common/pause.hpp"
#include "common/protocol/work.hpp"
#include "worker/agent/core/pieces.hpp"
#include "worker/agent/core/time.hpp"
#include "worker/runner/core/messages.hpp"

namespace traygrid::agent {

enum class InputState {
  awaited,
  read_late,  // They are on their way, and the pack can read each blob as it arrives.
  present,
};

// The cores and cards that a pack occupies.
struct Placement {
  runner::Seat seat;
  int driver_changes = 0;  // How many there had been when the pack was seated.
};

// The pack waits for free cores, while its inputs are fetched.
struct Queued {
  InputState inputs = InputState::awaited;
  bool frozen = false;  // The master has said that it must not begin.
};

// The pack waits for its inputs. It occupies its seat meanwhile, so that the master and we count alike.
struct Seated {
  InputState inputs = InputState::awaited;
  Placement placement;
};

struct Running {
  Placement placement;
  Time started;
  bool awaits_inputs = false;          // It began before they were all here,
  std::chrono::milliseconds waited{};  // and they came so much later.
};

// A command's processes are suspended, and its cores are free.
struct Frozen {
  Time started;
  bool by_master = false;  // Otherwise it goes on once the owner allows it and there is a seat.
};

// The pack has been told to save a checkpoint and end.
struct SavingState {
  std::optional<Placement> placement;  // It has none if it was frozen.
  Time since;
};

// The pack has ended, but its result may say more about this machine than about the pack.
struct PendingVerdict {
  Result result;
  Placement placement;
  bool awaits_input_check = false;  // What it has read may have been damaged meanwhile.
  std::optional<int> survey;        // It has failed on a GPU, and this survey must clear the card.
  Time due;                         // On a pilot, a signal to stop may follow at once.
};

// A result that is kept until the master acknowledges it.
struct KeptResult {
  Result result;  // It names the blobs as they lie in the outbox.
  Pieces pieces;
  std::size_t json_bytes = 0;
  std::optional<Time> save_at;  // Set until its record has been written.
  bool has_files = false;       // Something of it may lie on the disk.
  int times_incomplete = 0;
};

struct Uploading {
  KeptResult kept;
  std::vector<Part> unsent;  // The last goes next.
  // Until one of a large result's largest blobs is up, the smaller wait. They would only use up the room that
  // a full master has left for small results.
  std::uint64_t least_bytes = 0;
  int under_way = 0;
  std::uint64_t bytes_left = 0;  // Of the blobs that are unsent or under way.
  std::optional<Time> retry_at;  // Set from a failed upload until one succeeds.
  Backoff backoff{std::chrono::milliseconds(200), std::chrono::seconds(3)};
  int refusals = 0;
};

// The master has all its blobs, and the result goes with each sync until it has a receipt.
struct Reporting {
  KeptResult kept;
  int refusals = 0;  // Of requests that bore it. After the first it travels alone.
  Time rests_until;
};

using PackLife =
    std::variant<Queued, Seated, Running, Frozen, SavingState, PendingVerdict, Uploading, Reporting>;

class Pack {
 public:
  // Of a result that an earlier run has kept, the lease has only the attempt.
  explicit Pack(Lease lease) : lease_(std::move(lease)) {}

  const Lease& lease() const { return lease_; }
  AttemptId attempt() const { return lease_.attempt; }

  template <typename... States>
  bool is() const {
    return (std::holds_alternative<States>(state_) || ...);
  }
  // Null in any other state.
  template <typename State>
  State* as() {
    return std::get_if<State>(&state_);
  }
  template <typename State>
  const State* as() const {
    return std::get_if<State>(&state_);
  }
  // Asserts that the step is one of those in the diagram.
  void become(PackLife next);

  bool has_runner() const { return is<Running, Frozen, SavingState>(); }
  bool is_unfinished() const { return is<Queued, Seated>() || has_runner(); }
  // Each is null in the states that have none.
  const Placement* placement() const;
  KeptResult* kept();

 private:
  bool may_become(const PackLife& next) const;

  Lease lease_;
  PackLife state_;
};

}  // namespace traygrid::agent
