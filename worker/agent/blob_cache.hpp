// The blobs that this worker has fetched. Those that no pack holds are dropped, least recently used first,
// when the cache outgrows its limit or its share of the disk. A blob is checked against its name when it
// arrives, and again whenever its file has changed or the worker has restarted. Any thread may call.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "common/net/master_client.hpp"

namespace traygrid::agent {

class BlobCache {
 public:
  // Keeps some blobs in the cache for as long as it lives.
  using Hold = std::shared_ptr<const std::vector<Part>>;

  BlobCache(std::filesystem::path folder, std::uint64_t limit_bytes, MasterClient& master);

  // Returns once all of `blobs` are sound in the folder. Outlasts the master's absence, but not a full disk.
  Hold obtain(std::vector<Part> blobs, const std::stop_token& stop);
  // Whether over half of their bytes have yet to be fetched or checked. It does not touch the disk.
  bool lacks_most_of(const std::vector<Part>& blobs);

  // Counts something else that lies on the disk as if it were a blob. `remove` must be quick, and not call
  // back.
  Hold adopt(const std::string& name, std::uint64_t bytes, std::function<void()> remove);
  // Empty unless it has been adopted, and is still there.
  Hold hold_if_there(const std::string& name);

 private:
  struct Entry {
    std::uint64_t size = 0;
    std::uint64_t last_use = 0;
    int holds = 0;
    bool busy = false;             // Being fetched or checked.
    std::string good_stamp;        // The file's, when it was last known to be sound.
    std::function<void()> remove;  // Set for what is no blob.
  };

  Hold hold(std::vector<Part> blobs);  // With the mutex locked.
  bool is_known_sound(const Part& blob);
  void make_sound(const Part& blob, const std::stop_token& stop);
  void check_or_fetch(const Part& blob, const std::stop_token& stop);
  std::uint64_t allowance() const;
  void trim(std::uint64_t limit_bytes);

  std::filesystem::path folder_;
  std::uint64_t limit_bytes_;
  MasterClient& master_;

  std::mutex mutex_;
  std::condition_variable_any freed_;
  std::map<std::string, Entry> entries_;
  std::uint64_t total_bytes_ = 0;
  std::uint64_t uses_ = 0;
};

}  // namespace traygrid::agent
