#include "tests/master/simulation/master.hpp"

#include <algorithm>

#include "common/crypto/sha256.hpp"
#include "master/store/accounts.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/checkpoints.hpp"
#include "master/store/copies.hpp"
#include "master/store/retention.hpp"
#include "tests/master/test_database.hpp"

namespace traygrid::simulation {

namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds upload_grace{20};
constexpr std::size_t all_blobs = 100'000;

// Each table, with its column. Results come twice, to be drawn more often.
constexpr std::array<std::pair<const char*, const char*>, 8> records{{{"packs", "products"},
                                                                      {"packs", "products"},
                                                                      {"votes", "result"},
                                                                      {"plans", "plan"},
                                                                      {"pack_data", "data"},
                                                                      {"checkpoints", "files"},
                                                                      {"feed_pieces", "data"},
                                                                      {"briefs", "brief"}}};

}  // namespace

Master::Master(int workers, scheduler::Settings settings)
    : settings_(settings),
      database_(std::make_unique<store::Database>(store::new_database())),
      folder_(fs::temp_directory_path() / ("traygrid-simulation-" + random_token())) {
  store::reset_planner(*database_);
  for (int i = 0; i < workers; ++i) store::add_worker(*database_);
  crash();
}

Master::~Master() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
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
  while (run([&] { core_->steer(order); })) {
  }
}

void Master::retry(JobId job) {
  run([&] { core_->retry(job); });
}

void Master::add_packs(JobId job, const MorePacks& packs) {
  run([&] { core_->add_packs(job, packs, std::nullopt); });
}

void Master::feed(JobId job, const MorePieces& more) {
  run([&] { core_->feed(job, more, std::nullopt); });
}

void Master::delete_job(JobId job) {
  run([&] {
    core_->steer(scheduler::Cancel{job},
                 [&](store::Database& database) { store::delete_job(database, job, "ada"); });
  });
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

void Master::keep_house() {
  store::Database& database = *database_;
  for (bool more = true; more;) {
    std::vector<store::Step> steps;
    const auto failure = run([&] {
      store::add_uptime(database, now_ - std::exchange(housekept_until_, now_));
      steps = {store::purge_deleted_jobs(database), store::expire_worker_uploads(database, upload_grace),
               store::drop_spent_checkpoints(database), store::free_spent_blobs(database)};
    });
    if (failure) return;
    more = std::ranges::any_of(steps, &store::Step::more);
    for (const store::Step& step : steps) {
      for (const std::string& name : step.freed_blobs) disk.erase(name);
    }
  }
}

void Master::scrub() {
  store::Damage damage{.records = store::find_damaged_records(*database_)};
  std::vector<std::string> found;
  for (const Part& blob : store::list_blobs(*database_, "", all_blobs)) {
    const std::string& name = blob.sha256;
    (disk.contains(name) && sha256(disk.at(name)) == name ? found : damage.lost_blobs).push_back(name);
  }
  run([&] {
    for (const std::string& name : found) store::note_found(*database_, name);
    core_->repair(damage);
  });
}

void Master::change_a_record(std::size_t choice, const std::function<void(JobId, std::string&)>& change) {
  const auto [table, column] = records.at(choice % records.size());
  std::vector<std::pair<JobId, std::string>> rows;
  for (const auto query = database_->prepare(
           fmt::format("SELECT job, {1} FROM {0} WHERE {1} IS NOT NULL ORDER BY 1, 2", table, column));
       query->next();)
    rows.emplace_back(JobId{query->integer(0)}, query->text(1));
  if (rows.empty()) return;

  const auto& [job, before] = rows[choice / records.size() % rows.size()];
  std::string after = before;
  change(job, after);
  const auto update =
      database_->prepare(fmt::format("UPDATE {0} SET {1} = ? WHERE job = ? AND {1} = ?", table, column));
  update->bind_text(after);
  update->bind_integer(job.value);
  update->bind_text(before);
  update->run();
}

bool Master::back_up() {
  if (database_->is_postgres()) return false;
  fs::create_directories(folder_);
  fs::remove(folder_ / "backup");
  database_->run("VACUUM INTO ?", (folder_ / "backup").string());
  backup_ = {now_, disk};
  return true;
}

bool Master::restore() {
  if (!backup_) return false;
  const fs::path file = folder_ / std::to_string(now_.count());
  fs::copy_file(folder_ / "backup", file);
  store::revive_copy(file, std::chrono::ceil<std::chrono::seconds>(now_ - backup_->made_at), false);
  core_.reset();
  database_ = std::make_unique<store::Database>(file, store::Mode::writer);
  database_->run_script("PRAGMA synchronous = OFF");
  disk = backup_->disk;
  crash();
  return true;
}

void Master::crash() {
  core_.emplace(*database_, settings_, activity_, [](const std::string& /*warning*/) {});
  core_->transact(now_, {}, now_);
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
  for (auto failure = core_->transact(now_, std::move(batch), now_); failure;
       failure = core_->transact(now_, {}, now_)) {
    const std::string_view cause = failure->what();
    if (cause.find("its disk failed") == std::string::npos && cause.find("is damaged") == std::string::npos)
      throw std::logic_error(failure->what());
  }
}

}  // namespace traygrid::simulation
