#include "worker/agent/input_store.hpp"

#include "common/crypto/sha256.hpp"
#include "worker/agent/core/core.hpp"
#include "worker/agent/stored_files.hpp"
#include "worker/membership/patience.hpp"

namespace traygrid::agent {
namespace {

// A plan step may read the headers of ten thousand stacks, and to hash each one's blob would take minutes. So
// beyond this it trusts those that the master has lately hashed, as it wrote them. Workers hash them again.
constexpr std::uint64_t hashing_budget_bytes = std::uint64_t{2} << 30;

bool is_fresh(const std::filesystem::path& file, const Part& blob) {
  std::error_code error;
  const auto age =
      std::filesystem::file_time_type::clock::now() - std::filesystem::last_write_time(file, error);
  return !error && age < std::chrono::days(1) && std::filesystem::file_size(file, error) == blob.size;
}

}  // namespace

InputStore::InputStore(const Settings& settings, MasterClient& master, Notify notify)
    : settings_(settings),
      blob_folder_(settings.blob_folder()),
      is_planner_(settings.master_blobs),
      master_(master),
      notify_(std::move(notify)),
      claims_(settings.data, [this](const std::string& name) { return cache_->contains(name); }) {
  if (!is_planner_ || settings.late_blobs)
    software_.emplace(settings, cache_.emplace(blob_folder_, settings.cache_bytes, master));
}

InputStore::~InputStore() {
  for (const auto& [attempt, loan] : loans_) loan->stop.request_stop();
}

void InputStore::fetch(AttemptId attempt, Inputs inputs) {
  claim(inputs);
  const std::shared_ptr<Loan>& loan = loans_[attempt] = std::make_shared<Loan>();
  ThreadPool& threads = inputs.software ? software_fetches_ : fetches_;
  threads.post([this, attempt, loan, inputs = std::move(inputs), settings = settings_] {
    const std::stop_token stop = loan->stop.get_token();
    if (stop.stop_requested()) return;
    std::string task = inputs.software ? "use the software " + inputs.software->name : "";
    try {
      if (inputs.software) loan->software = software_->obtain(inputs.job, *inputs.software, settings, stop);
      task = "fetch an input";
      loan->blobs = cache_->obtain(inputs.blobs, stop);
      notify_(stop, [attempt](Core& core, Time now) { core.on_inputs_ready(now, attempt); });
    } catch (const std::exception& error) {
      const auto* lost = dynamic_cast<const BlobLost*>(&error);
      notify_(stop, [attempt, text = fmt::format("cannot {}: {}", task, error.what()),
                     blob = lost != nullptr ? lost->sha256() : ""](Core& core, Time now) {
        core.on_inputs_failed(now, attempt, text, blob);
      });
    }
  });
}

// What cannot be checked is not trusted.
void InputStore::check(AttemptId attempt, Inputs inputs, bool has_failed) {
  checks_.post([this, attempt, loan = loans_.at(attempt), blobs = std::move(inputs.blobs), has_failed] {
    const std::stop_token stop = loan->stop.get_token();
    bool sound = false;
    try {
      sound = software_->has_been_sound(loan->software, loan->started, has_failed) &&
              cache_->have_been_sound(blobs, loan->started, has_failed, stop);
    } catch (const std::exception& error) {
      if (!stop.stop_requested()) log::warn("cannot check what a pack has read: {}", error.what());
    }
    notify_(stop, [=](Core& core, Time now) { core.on_inputs_checked(now, attempt, sound); });
  });
}

void InputStore::release(AttemptId attempt) {
  if (const auto loan = loans_.extract(attempt)) loan.mapped()->stop.request_stop();
}

void InputStore::claim(const Inputs& inputs) {
  std::vector<std::string> names;
  std::ranges::transform(inputs.blobs, std::back_inserter(names), &Part::sha256);
  if (inputs.software) {
    std::ranges::transform(inputs.software->parts, std::back_inserter(names), &Part::sha256);
    std::erase(names, "");  // A part that is inline has no name.
    names.push_back(SoftwareStore::name_of(*inputs.software));
  }
  claims_.add(inputs.job, names);
}

void InputStore::remove_deleted(const std::vector<JobId>& deleted) {
  claims_.forget(deleted);
  is_removing_ = cache_.has_value();
  finish_removing();
}

void InputStore::finish_removing() {
  if (is_removing_)
    is_removing_ = !cache_->keep_only([&](const std::string& name) { return claims_.is_claimed(name); });
}

bool InputStore::has_new_damage() {
  if (!cache_) return false;
  cache_->restore_own_folder();
  const int damage = cache_->times_damaged() + software_->repairs();
  return std::exchange(known_damage_, damage) != damage;
}

Software InputStore::note_start(AttemptId attempt) {
  if (is_planner_) {
    const std::scoped_lock lock(mutex_);
    last_start_ = Time::clock::now();
    checked_in_place_.clear();
    bytes_checked_ = 0;
  }
  const auto loan = loans_.find(attempt);
  if (loan == loans_.end()) return {};
  loan->second->started = Time::clock::now();
  return loan->second->software;
}

std::function<bool()> InputStore::software_check(AttemptId attempt) {
  const auto found = loans_.find(attempt);
  if (found == loans_.end()) return [] { return true; };
  return [this, weak = std::weak_ptr(found->second)] {
    const std::shared_ptr<Loan> loan = weak.lock();
    return loan && software_->has_been_sound(loan->software, loan->started, false);
  };
}

// An ordinary worker's pack has its blobs checked again when it ends.
BlobCache::Hold InputStore::obtain_late(const Part& blob, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const Time hashed_since = last_start_;
  if (checked_in_place_.contains(blob.sha256)) return nullptr;
  const bool is_spent = bytes_checked_ > hashing_budget_bytes;
  lock.unlock();
  if (cache_) return cache_->obtain({blob}, stop, hashed_since);

  if (!is_spent || !is_fresh(blob_path(blob_folder_, blob.sha256), blob)) check_in_place(blob, stop);
  lock.lock();
  if (last_start_ == hashed_since) checked_in_place_.insert(blob.sha256);
  bytes_checked_ += blob.size;
  return nullptr;
}

// Asking for a damaged blob is how the master learns of it. If it has the blob after all, it has just been
// mended.
void InputStore::check_in_place(const Part& blob, const std::stop_token& stop) {
  check_parts({&blob, 1});
  const std::filesystem::path file = blob_path(blob_folder_, blob.sha256);
  if (read_if_sound(file, blob)) return;
  keep_trying("ask for a damaged blob", stop, [&] { master_.get_part(blob, stop); });
  if (!read_if_sound(file, blob)) throw unavailable("{} is damaged, or cannot be read", file.string());
}

std::optional<std::string> InputStore::cached_copy(const Part& blob) const {
  if (!cache_ || !is_sha256(blob.sha256)) return std::nullopt;
  return read_if_sound(blob_path(blob_folder_, blob.sha256), blob);
}

}  // namespace traygrid::agent
