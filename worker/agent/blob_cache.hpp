// The blobs that this worker has fetched. Those that no pack holds are dropped, least recently used first,
// when the cache outgrows its limit or its share of the disk. Any thread may call.
//
// A blob is checked against its name when it arrives, and whenever its file has changed or the worker has
// restarted. A bit can also flip without a trace in the file's times, so a blob in use is hashed again as
// often as takes a twentieth of one core.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "common/net/master_client.hpp"
#include "worker/agent/core/time.hpp"

namespace traygrid::agent {

class BlobCache {
 public:
  // Keeps some blobs in the cache for as long as it lives.
  using Hold = std::shared_ptr<const std::vector<Part>>;

  BlobCache(std::filesystem::path folder, std::uint64_t limit_bytes, MasterClient& master);

  // Returns once all of `blobs` are sound in the folder. Outlasts the master's absence, but not a full disk.
  // `hashed_since` says how old a check may be, in place of the rule above.
  Hold obtain(std::vector<Part> blobs, const std::stop_token& stop, std::optional<Time> hashed_since = {});
  // Whether those of `blobs` that have been here were sound at all times from `since`. It fetches nothing. If
  // it is to be `thorough`, it hashes them all.
  bool have_been_sound(std::vector<Part> blobs, Time since, bool thorough, const std::stop_token& stop);
  // Makes the folder again if it is gone, and if it can.
  void restore_own_folder();
  // How often the folder, or a blob that had been sound, has been found damaged or missing.
  int times_damaged() const { return times_damaged_; }
  // Whether over half of their bytes have yet to be fetched or checked. It does not touch the disk.
  bool lacks_most_of(const std::vector<Part>& blobs);

  // Counts something else that lies on the disk as if it were a blob. `remove` must be quick, and not call
  // back.
  Hold adopt(const std::string& name, std::uint64_t bytes, std::function<void()> remove);
  // Empty unless it has been adopted, and is still there.
  Hold hold_if_there(const std::string& name);

  bool contains(const std::string& name);
  // Removes all for which `is_wanted` is false. Returns false if some of that is held, and so stays.
  bool keep_only(const std::function<bool(const std::string&)>& is_wanted);

 private:
  struct Entry {
    std::uint64_t size = 0;
    std::uint64_t last_use = 0;
    int holds = 0;
    bool busy = false;             // Being fetched or checked.
    std::string good_stamp;        // The file's, when it was last known to be sound.
    Time hashed_at;                // When it was last found sound.
    Time damaged_until;            // The end of time, while a copy that was once sound awaits its repair.
    std::function<void()> remove;  // Set for what is no blob.
  };

  Hold hold(std::vector<Part> blobs);  // With the mutex locked.
  bool is_known_sound(const Part& blob, Time hashed_since);
  void for_each_doubtful(const std::vector<Part>& blobs, Time hashed_since, const std::stop_token& stop,
                         const std::function<void(const Part&)>& work);
  void take_turn(const Part& blob, const std::stop_token& stop, const std::function<void()>& work);
  bool inspect(const Part& blob);
  void fetch(const Part& blob, const std::stop_token& stop);
  void store(const std::filesystem::path& path, std::string_view bytes);
  void note_sound(const Part& blob, std::string stamp);
  std::uint64_t allowance() const;
  void trim(std::uint64_t limit_bytes);
  void drop(const std::string& name);

  std::filesystem::path folder_;
  std::uint64_t limit_bytes_;
  MasterClient& master_;

  std::mutex mutex_;
  std::condition_variable_any freed_;
  std::map<std::string, Entry> entries_;
  std::uint64_t total_bytes_ = 0;
  std::uint64_t uses_ = 0;
  std::atomic<int> times_damaged_ = 0;
  Time folder_made_at_;
};

}  // namespace traygrid::agent
