// Blobs on the master's disk, each in a file named by its SHA-256, or in a bucket. With a bucket, the disk
// holds only those that are arriving, and those from before that have yet to move.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "common/protocol/file.hpp"

namespace traygrid {

class BucketBlobs;

class BlobStore {
 public:
  // Blobs are spread over this many folders.
  static constexpr int shelves = 256;
  // A blob is not removed while this lives.
  using Pin = std::shared_ptr<const void>;

  // Clears away the uploads that a crash cut short.
  explicit BlobStore(std::filesystem::path folder, std::shared_ptr<BucketBlobs> bucket = nullptr);

  BucketBlobs* bucket() const { return bucket_.get(); }
  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path path_of(const std::string& sha256) const { return blob_path(folder_, sha256); }
  std::filesystem::path new_draft() const;
  std::vector<std::string> list(int shelf) const;
  std::vector<std::string> list_on_disk(int shelf) const;
  // What blobs may still take. The rest of the disk is left to the database.
  std::uint64_t free_bytes() const;
  // `report` is called for each blob that is found damaged or missing, before not_found is thrown for it. It
  // must be set before other threads call.
  void on_loss(std::function<void(const std::string& sha256)> report) { report_loss_ = std::move(report); }

  // Neither of these two asks the bucket, whose blobs count as whole until a read misses them.
  bool may_have(const std::string& sha256) const;
  // Throws not_found if a blob among the parts is missing or cut short.
  void require_whole(const std::vector<Part>& parts) const;
  // Both read the whole blob, and hold it against its name. Only the second reports a loss.
  bool is_sound(const Part& blob) const;
  void require_sound(const Part& blob) const;
  bool is_on_disk(const std::string& sha256) const { return std::filesystem::exists(path_of(sha256)); }
  std::string read(const std::string& sha256, std::uint64_t offset, std::uint64_t size) const;
  // False if it has gone, or is damaged.
  bool move_to_bucket(const std::string& name);

  Pin pin(const std::string& sha256) const;
  // An upload pins its blob from before it appears until its row is committed. So a blob
  // that is neither pinned nor `has_row` is nobody's.
  void remove_unless(const std::string& sha256, const std::function<bool()>& has_row);

 private:
  struct Pins {
    std::mutex mutex;
    std::multiset<std::string> blobs;
    std::set<std::string> leaving;  // These cannot be pinned until they have gone.
    std::condition_variable left;
  };

  std::optional<std::string> try_read(const std::string& sha256, std::uint64_t offset,
                                      std::uint64_t size) const;
  [[noreturn]] void lose(const std::string& sha256) const;

  std::filesystem::path folder_;
  std::function<void(const std::string&)> report_loss_;
  std::shared_ptr<BucketBlobs> bucket_;
  std::shared_ptr<Pins> pins_ = std::make_shared<Pins>();
};

}  // namespace traygrid
