#include "master/housekeeping/scrub.hpp"

#include <algorithm>

#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "common/log.hpp"
#include "common/pause.hpp"
#include "master/store/blob_rows.hpp"

namespace traygrid {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t bytes_per_ms = 16 << 10;
constexpr std::uint64_t bytes_per_seek = 64 << 10;  // What the smallest read counts as.
constexpr int rest_per_pass = 20;                   // As a multiple of the time that the pass took.
constexpr std::chrono::milliseconds shortest_rest = 20s;
constexpr std::chrono::milliseconds longest_rest = std::chrono::days(7);
constexpr std::size_t blobs_per_step = 100;
constexpr std::size_t most_inputs_examined = 1000;

class Pass {
 public:
  Pass(const GridStorage& storage, std::stop_token stop) : storage_(storage), stop_(std::move(stop)) {}

  // The blobs are begun at a random place, so that a master which is often restarted still gets to all.
  std::chrono::milliseconds run() {
    storage_.readers.check_pages();
    check_records();
    const std::string start = sha256(random_token());
    check_blobs(start, "g");
    check_blobs("", start);
    return std::chrono::milliseconds(bytes_read_ / bytes_per_ms);
  }

 private:
  void check_records() {
    for (store::RecordSurvey survey; !survey.at_end() && !stop_.stop_requested();) {
      store::Damage damage;
      pay_for(storage_.readers.ask(
          [&](store::Database& database) { return survey.step(database, damage.records); }));
      if (!damage.records.empty()) storage_.coordinator.call(&CoordinatorCore::repair, damage);
    }
  }

  void check_blobs(std::string after, const std::string& until) {
    while (after < until && !stop_.stop_requested()) {
      const std::vector<Part> blobs = storage_.readers.ask(store::list_blobs, after, blobs_per_step);
      std::vector<std::string> lost;
      for (const Part& blob : blobs) {
        if (blob.sha256 <= until && !stop_.stop_requested() && is_damaged(blob)) lost.push_back(blob.sha256);
      }
      if (!lost.empty()) report_lost_blobs(storage_, lost);
      after = blobs.empty() ? until : blobs.back().sha256;
    }
  }

  // A bucket guards its own copies, and charges for each reading.
  bool is_damaged(const Part& blob) {
    if (storage_.blobs.bucket() != nullptr && !storage_.blobs.is_on_disk(blob.sha256)) return false;
    const bool sound = storage_.blobs.is_sound(blob);
    pay_for(blob.size);
    if (sound && storage_.readers.ask(store::is_lost, blob.sha256)) {
      storage_.coordinator.write(store::note_found, blob.sha256);
      log::info("blob {} is sound again", blob.sha256);
    }
    return !sound;
  }

  void pay_for(std::uint64_t bytes) {
    const std::uint64_t counted = std::max(bytes, bytes_per_seek);
    bytes_read_ += counted;
    pause(std::chrono::milliseconds(counted / bytes_per_ms), stop_);
  }

  const GridStorage& storage_;
  std::stop_token stop_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace

// When a whole disk is away, results and their inputs vanish together. Such results must stay listed for when
// it is back, so the inputs are looked for before anything is begun again.
void report_lost_blobs(const GridStorage& storage, const std::vector<std::string>& lost) {
  std::set<std::string> all(lost.begin(), lost.end());
  for (const std::string& name : lost) {
    for (const Part& input : storage.readers.ask(store::inputs_behind, name, most_inputs_examined)) {
      if (!storage.blobs.may_have(input.sha256)) all.insert(input.sha256);
    }
  }
  storage.coordinator.call(&CoordinatorCore::repair, store::Damage{.lost_blobs = {all.begin(), all.end()}});
}

std::jthread keep_scrubbing(const GridStorage& storage) {
  return std::jthread([storage](const std::stop_token& stop) {
    std::string last_complaint;
    while (!stop.stop_requested()) {
      std::chrono::milliseconds rest = shortest_rest;
      try {
        rest = std::clamp(rest_per_pass * Pass(storage, stop).run(), shortest_rest, longest_rest);
      } catch (const std::runtime_error& error) {
        if (std::exchange(last_complaint, error.what()) != error.what())
          log::warn("the stored data cannot be checked: {}", error.what());
      }
      pause(rest, stop);
    }
  });
}

}  // namespace traygrid
