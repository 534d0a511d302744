// The worker protocol. A worker joins once, says hello at each start, and then syncs for ever.
//
// A sync states everything that the worker holds, and its reply is the difference from what the master
// believes. So any request can be repeated, and any reply can be lost.
#pragma once

#include "common/base/slot.hpp"
#include "common/protocol/child_job.hpp"
#include "common/protocol/machine.hpp"
#include "common/protocol/status.hpp"
#include "common/protocol/submission.hpp"
#include "common/protocol/traffic.hpp"

namespace traygrid {

inline constexpr int protocol_version = 2;

// The most that one result or checkpoint may take as JSON. Its blobs do not count, but their names do.
inline constexpr std::size_t max_result_bytes = 32 << 20;

struct JoinRequest {
  std::string credential;  // The worker invents its own token, so that joining twice makes one worker.
};
BOOST_DESCRIBE_STRUCT(JoinRequest, (), (credential))

// A worker that stays only for a while, as in a cluster's job. The master forgets it once it has gone.
struct Pilot {
  std::string group;                              // The same for all that one `traygrid pilot` starts.
  std::optional<std::chrono::milliseconds> term;  // The longest that it computes.
};
BOOST_DESCRIBE_STRUCT(Pilot, (), (group, term))

struct WorkerProfile {
  std::string name;
  std::string version;
  Hardware hardware;
  std::vector<std::string> tags;
  std::map<std::string, int> apps;  // The version of each.
  bool writable_share = false;  // Its packs may write where others do, so none of them is run twice at once.
  bool takes_commands = true;   // Not where it can have no sandbox, and has not been told to do without.
  bool allows_network = true;
  std::string sandbox;    // What confines its packs, or why nothing does.
  bool always_on = true;  // No owner takes it back.
  std::vector<Share> shares;
  std::optional<Pilot> pilot;
  MachineMarks machine;
  std::optional<std::string> release_key;  // Empty if it trusts none, and absent if it does not say.
};
BOOST_DESCRIBE_STRUCT(WorkerProfile, (),
                      (name, version, hardware, tags, apps, writable_share, takes_commands, allows_network,
                       sandbox, always_on, shares, pilot, machine, release_key))

struct Hello {
  int protocol = 0;
  std::string session;  // New at each start. A later hello under the same credential ends it.
  WorkerProfile profile;
  std::vector<AttemptId> kept;               // What it still holds from before. Its other leases are over.
  std::vector<AppDescription> descriptions;  // From the master's own worker alone.
};
BOOST_DESCRIBE_STRUCT(Hello, (), (protocol, session, profile, kept, descriptions))

struct Welcome {
  WorkerId worker;
  std::vector<std::string> urls;
};
BOOST_DESCRIBE_STRUCT(Welcome, (), (worker, urls))

// Sent once for each job, not with each pack.
struct JobBrief : JobSpec {
  JobId id;
  int app_version = 1;
  std::vector<std::string> columns;
  std::string owner;
};
BOOST_DESCRIBE_STRUCT(JobBrief, (JobSpec), (id, app_version, columns, owner))

// What sets a pack apart from its job's others.
struct PackData {
  static constexpr bool sparse = true;

  std::vector<std::string> values;  // Its row of the table.
  Params instructions;              // From the plan.
  std::vector<File> files;
  std::optional<std::vector<Part>> input_blobs;  // Those of the job's inputs that it reads; by default all.
  std::optional<Dealing> dealing;
  // A plan names what the pack reads of the job's feed, and the master puts the pieces in place of that.
  std::vector<PieceRead> piece_reads;
  std::vector<NumberedPiece> pieces;
};
BOOST_DESCRIBE_STRUCT(PackData, (), (values, instructions, files, input_blobs, dealing, piece_reads, pieces))
BOOST_DESCRIBE_STRUCT(Dealing, (), (shards, worker, on_gpu, core_seconds))

struct PlanInput {
  std::string state;
  std::map<std::string, double> figures;
  std::vector<std::string> warnings;
  std::vector<Backend> backends;  // Those that have computed the job's packs.
  int workers = 0;
  Resources pool;
  std::vector<Slot> slots;
  double link_bytes_per_second = usual_link_bytes_per_second;  // All slots share the master's link.
  std::vector<std::int64_t> holders;  // Each shard was last read by this worker, or by none if it is 0.
  std::optional<FeedStatus> feed;     // The lease has the pieces that no plan has passed.
  std::optional<ChildReport> child;   // It is set if the last plan has started one.
};
BOOST_DESCRIBE_STRUCT(PlanInput, (),
                      (state, figures, warnings, backends, workers, pool, slots, link_bytes_per_second,
                       holders, feed, child))
BOOST_DESCRIBE_STRUCT(Slot, (), (worker, speed, link_bytes_per_second, is_gpu, is_measured))

struct PlanOutput {
  std::vector<PackData> packs;  // None if the job is finished, or waits.
  std::uint64_t pack_memory_bytes = 0;
  std::string state;
  std::vector<File> kept;
  std::map<std::string, double> figures;
  std::vector<std::string> warnings;
  std::vector<File> outputs;
  std::uint64_t result_bytes = 0;   // What the job has yet to store on the master, at least; 0 if unknown.
  bool waits = false;               // The next plan step follows once the job has news.
  std::int64_t passed_pieces = 0;   // Later plan steps do without so many of the feed's first pieces.
  std::optional<ChildOrder> child;  // It is what the plan waits for.
  std::optional<ChildReport> child_report;  // The master puts this in its place, once the child is done.

  bool ends_job() const { return packs.empty() && !waits; }
};
BOOST_DESCRIBE_STRUCT(PlanOutput, (),
                      (packs, pack_memory_bytes, state, kept, figures, warnings, outputs, result_bytes, waits,
                       passed_pieces, child, child_report))

struct Lease {
  static constexpr bool sparse = true;

  AttemptId attempt;
  JobId job;
  int round = 1;
  std::int64_t index = 1;
  Resources resources;
  PackData data;
  std::optional<PlanInput> plan;  // Set for a plan step.
  std::vector<Products> rivals;   // Set if the task is to compare these results of the pack.
  std::vector<File> checkpoint;   // What an earlier attempt saved.
};
BOOST_DESCRIBE_STRUCT(Lease, (), (attempt, job, round, index, resources, data, plan, rivals, checkpoint))

enum class Outcome {
  done,
  failed,    // Another try may succeed.
  refused,   // The input is bad, so no other try can.
  returned,  // Handed back through no fault of the pack's. Its files, if any, are its checkpoint.
};
BOOST_DESCRIBE_ENUM(Outcome, done, failed, refused, returned)

struct Result {
  static constexpr bool sparse = true;

  AttemptId attempt;
  Outcome outcome = Outcome::failed;
  bool begun = true;
  std::string error;
  std::optional<int> exit_code;
  std::optional<Backend> backend;
  std::chrono::milliseconds runtime{};
  std::chrono::milliseconds waited{};  // For so much of its runtime, its inputs were still arriving.
  Products products;
  std::optional<PlanOutput> plan;
  std::vector<int> majority;  // Of a comparison: the places of the rivals that agree.
  std::string lost_blob;      // Of a failure: the blob that the pack needed, and the master could not supply.
  std::string last_line;      // A command that failed printed this last, to stderr if it printed there.
  // Of a command: the most that one of its processes held, and the time of all together.
  std::optional<std::uint64_t> peak_memory_bytes;
  std::optional<std::chrono::milliseconds> cpu_time;
};
BOOST_DESCRIBE_STRUCT(Result, (),
                      (attempt, outcome, begun, error, exit_code, backend, runtime, waited, products, plan,
                       majority, lost_blob, last_line, peak_memory_bytes, cpu_time))

// The blobs of a pack's own files and pieces.
std::vector<Part> blobs_of(const PackData& data);

// The blobs that an attempt made, and all that its result names.
std::vector<Part> blobs_of(const Products& products);
std::vector<Part> blobs_of(const Result& result);

// The attempts that a worker holds, by how far they have come.
struct Holdings {
  std::vector<AttemptId> queued;
  std::vector<AttemptId> running;
  std::vector<AttemptId> uploading;  // Computed: they no longer take up a slot.
  std::vector<AttemptId> frozen;

  bool operator==(const Holdings&) const = default;
};
BOOST_DESCRIBE_STRUCT(Holdings, (), (queued, running, uploading, frozen))

// Why the machine's owner has it now.
struct Withholding {
  bool paused = false;  // By the owner's own hand, not by a rule.
  std::string reason;
  bool lets_packs_finish = false;  // It takes no more, but those that have begun go on.

  bool operator==(const Withholding&) const = default;
};
BOOST_DESCRIBE_STRUCT(Withholding, (), (paused, reason, lets_packs_finish))

struct SyncRequest {
  int protocol = 0;
  std::string session;
  std::int64_t sequence = 0;  // Counts up, so that a request that was overtaken is ignored.
  Holdings holdings;
  std::vector<Result> results;  // Without any, the master may keep the request until it has news.
  std::vector<JobId> known_jobs;
  bool leaving = false;
  std::optional<Withholding> withheld;
  std::optional<WorkerProfile> profile;  // If it has changed, until a request that bears it is answered.
  std::optional<std::chrono::milliseconds> time_left;  // Of a pilot's term.
  Traffic traffic;
};
BOOST_DESCRIBE_STRUCT(SyncRequest, (),
                      (protocol, session, sequence, holdings, results, known_jobs, leaving, withheld, profile,
                       time_left, traffic))

enum class Verdict {
  accepted,
  closed,      // Counted before, or the pack no longer needs it.
  not_yours,   // Leased to another worker.
  incomplete,  // The master lacks some of its blobs, as after a restore. The attempt stays open.
};
BOOST_DESCRIBE_ENUM(Verdict, accepted, closed, not_yours, incomplete)

// The worker sends an incomplete result again, with its blobs. After any other verdict it may forget it.
struct Receipt {
  AttemptId attempt;
  Verdict verdict = Verdict::closed;

  bool operator==(const Receipt&) const = default;
};
BOOST_DESCRIBE_STRUCT(Receipt, (), (attempt, verdict))

struct SyncReply {
  static constexpr bool sparse = true;

  std::vector<Receipt> receipts;
  std::vector<JobBrief> jobs;
  std::vector<Lease> leases;
  std::vector<AttemptId> stop;    // Kill these, and report nothing.
  std::vector<AttemptId> recall;  // Return these unless they have begun.
  std::vector<AttemptId> evict;   // Return these unless they have been computed.
  std::vector<AttemptId> freeze;  // Suspend these, which frees their cores.
  std::vector<AttemptId> thaw;
  std::vector<AttemptId> relay;  // Someone follows what these print.
  std::vector<Part> lost_blobs;  // The master has no sound copy of these. A worker that has one uploads it.
  bool wants_profile = false;    // The master was restored from a backup, and may know an older one.

  std::vector<std::string> urls;
  std::chrono::milliseconds poll_time{};  // The longest that the master keeps a request.
  std::int64_t deletion_mark = 0;         // It changes whenever a job may have been deleted.
};
BOOST_DESCRIBE_STRUCT(SyncReply, (),
                      (receipts, jobs, leases, stop, recall, evict, freeze, thaw, relay, lost_blobs,
                       wants_profile, urls, poll_time, deletion_mark))

}  // namespace traygrid
