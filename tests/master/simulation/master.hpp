// The real coordinator and the real store, on a simulated clock and a simulated disk of blobs. It stands in
// for the master's threads and its HTTP routes alone.
#pragma once

#include <functional>
#include <map>

#include "master/coordinator/core.hpp"

namespace traygrid::simulation {

using scheduler::Time;

class Master {
 public:
  using Done = CoordinatorCore::Completion;

  explicit Master(int workers, scheduler::Settings settings = {.checks = true});
  ~Master();

  std::function<bool()> commit_fails = [] { return false; };
  std::map<std::string, std::string> disk;  // Each blob's bytes, under its name.
  std::uint64_t room_bytes = UINT64_MAX;    // No larger blob can be stored.

  store::Database& database() { return *database_; }
  const scheduler::Scheduler& scheduler() const { return core_->scheduler(); }

  // Each is a transaction. An order is repeated until one has stored it.
  void tick(Time now);
  std::optional<JobId> submit(const store::NewJob& job);
  void order(const scheduler::Order& order);
  void retry(JobId job);
  void add_packs(JobId job, const MorePacks& packs);
  void feed(JobId job, const MorePieces& more);
  void delete_job(JobId job);
  void hello(WorkerId worker, const Hello& hello, Done done);
  // The reply may come from a later transaction, or never if the master crashes first.
  void sync(WorkerId worker, SyncRequest request, CoordinatorCore::SyncCallback reply);

  std::optional<Error> put_blob(WorkerId worker, const std::string& name, const std::string& bytes);
  // As MasterClient::get_part ends: with the right bytes, with not_found for a lost blob, or with another
  // Error to try again after.
  std::variant<std::string, Error> get_blob(WorkerId worker, const Part& blob);

  // As the threads of these names do.
  void keep_house();
  void scrub();

  void crash();
  // Lets `change` at one of the records that have a checksum, behind the master's back.
  void change_a_record(std::size_t choice, const std::function<void(JobId, std::string&)>& change);
  // False if there is nothing to restore, or the database is PostgreSQL's. The backup keeps what damage there
  // is.
  bool back_up();
  bool restore();

 private:
  struct Backup {
    Time made_at{};
    std::map<std::string, std::string> disk;
  };

  std::optional<Error> run(std::function<void()> change);
  void transact(CoordinatorCore::Request request);

  scheduler::Settings settings_;
  std::unique_ptr<store::Database> database_;
  Activity activity_;
  std::optional<CoordinatorCore> core_;
  Time now_{};
  Time housekept_until_{};
  std::filesystem::path folder_;  // Of the backup, and of the databases that are restored from it.
  std::optional<Backup> backup_;
};

}  // namespace traygrid::simulation
