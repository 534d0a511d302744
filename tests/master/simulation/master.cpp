#include "tests/master/simulation/master.hpp"

#include "common/crypto/sha256.hpp"
#include "master/store/accounts.hpp"
#include "master/store/blob_rows.hpp"
#include "tests/master/test_database.hpp"

namespace traygrid::simulation {

Master::Master(int workers) : database_(std::make_unique<store::Database>(store::new_database())) {
  store::reset_planner(*database_);
  for (int i = 0; i < workers; ++i) store::add_worker(*database_);
  crash();
}

void Master::tick(Time now) {
  now_ = now;
  run([] {});
}

std::optional<JobId> Master::submit(const store::NewJob& job) {
  JobId id;
  return run([&] { id = core_->submit(job, std::nullopt); }) ? std::nullopt : std::optional(id);
}

void Master::order(const scheduler::Order& order) {
  run([&] { core_->steer(order); });
}

void Master::retry(JobId job) {
  run([&] { core_->retry(job); });
}

void Master::hello(WorkerId worker, const Hello& hello, Done done) {
  transact({[&] { core_->hello(worker, hello); }, std::move(done)});
}

void Master::sync(WorkerId worker, SyncRequest request, CoordinatorCore::SyncCallback reply) {
  transact(core_->sync(worker, std::move(request), std::move(reply)));
}

std::optional<Error> Master::put_blob(WorkerId worker, const std::string& name, const std::string& bytes) {
  if (bytes.size() > room_bytes) return unavailable("the master's disk is full");
  if (sha256(bytes) != name) return bad_input("the bytes that arrived are not those of blob {}", name);
  disk[name] = bytes;
  return run([&] {
    store::add_blob(*database_, {name, bytes.size()});
    store::note_worker_upload(*database_, name, worker);
  });
}

std::variant<std::string, Error> Master::get_blob(WorkerId worker, const Part& blob) {
  const std::string& name = blob.sha256;
  if (!store::is_leased_to(*database_, name, worker) && !store::is_planner(*database_, worker))
    return not_found("no pack that is leased to this worker has a blob {}", name);
  if (disk.contains(name) && sha256(disk.at(name)) == name) return disk.at(name);
  return run([&] { core_->repair({.lost_blobs = {name}}); }).value_or(not_found("blob {} is lost", name));
}

void Master::crash() {
  core_.emplace(*database_, scheduler::Settings{}, activity_);
  core_->transact(now_, {});
}

std::optional<Error> Master::run(std::function<void()> change) {
  std::optional<Error> outcome;
  transact({std::move(change), [&](const std::optional<Error>& error) { outcome = error; }});
  return outcome;
}

// The only failures are those that were asked for, and those that damage brings.
void Master::transact(CoordinatorCore::Request request) {
  std::vector<CoordinatorCore::Request> batch{std::move(request)};
  if (commit_fails()) batch.push_back({[] { throw store::Failure("its disk failed"); }});
  for (auto failure = core_->transact(now_, std::move(batch)); failure; failure = core_->transact(now_, {})) {
    const std::string_view cause = failure->what();
    if (cause.find("its disk failed") == std::string::npos && cause.find("is damaged") == std::string::npos)
      throw std::logic_error(failure->what());
  }
}

}  // namespace traygrid::simulation
