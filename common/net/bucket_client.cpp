#include "common/net/bucket_client.hpp"

#include "common/log.hpp"
#include "common/net/master_client.hpp"
#include "common/net/resume.hpp"

namespace traygrid {
namespace {

constexpr std::uint64_t least_bytes = 8 << 10;  // A link costs the master as much as a smaller blob does.
constexpr std::chrono::minutes memory_of_no_bucket{1};
constexpr int links_per_blob = 3;
constexpr int no_such_object = 404;

// Between us and the bucket. Trouble with the master is an Error.
class Setback : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The master will know what has become of it.
class NoSuchObject : public std::exception {};

HttpReply follow(LinkFollower& follower, const BlobLink& link, const HttpRequest& request,
                 const std::stop_token& stop) {
  HttpReply reply;
  try {
    reply = follower.follow(link, request, stop);
  } catch (const Error& error) {
    if (stop.stop_requested()) throw;
    throw Setback(error.what());
  }
  if (reply.status == no_such_object && request.method == "GET") throw NoSuchObject();
  if (reply.status / 100 != 2) throw Setback(fmt::format("the bucket answered HTTP {}", reply.status));
  return reply;
}

}  // namespace

bool BucketClient::put(const std::string& sha256, std::string_view bytes, const std::stop_token& stop) {
  const auto upload = [&](LinkFollower& follower) {
    const std::string route = "/blobs/" + sha256;
    const auto link = master_.post<BlobLink>(route + "/upload-link", UploadNotice{bytes.size()}, stop);
    follow(follower, link,
           {.method = "PUT",
            .body = bytes,
            .meter = master_.meter().for_blob(bytes.size()),
            .carries_file = true},
           stop);
    master_.post<Part>(route + "/uploaded", UploadNotice{bytes.size(), link.upload}, stop);
  };
  return bytes.size() >= least_bytes && try_to_move(&BucketStatus::uploads, upload, stop);
}

std::optional<std::string> BucketClient::get(const Part& blob, const std::stop_token& stop) {
  std::optional<std::string> bytes;
  const auto download = [&](LinkFollower& follower) {
    const auto link = master_.get<BlobLink>("/blobs/" + blob.sha256 + "/link", stop);
    bytes = download_blob(blob, master_.meter(),
                          [&](const HttpRequest& get) { return follow(follower, link, get, stop); });
  };
  if (blob.size >= least_bytes) try_to_move(&BucketStatus::downloads, download, stop);
  return bytes;
}

bool BucketClient::takes(std::uint64_t bytes, const std::stop_token& stop) {
  return bytes >= least_bytes && !is_shunned() && usable(way(stop)).status.uploads;
}

bool BucketClient::is_away(const std::stop_token& stop) {
  if (const std::scoped_lock lock(mutex_); way_ && !way_->status.downloads) return false;
  const auto now = or_nothing([&] { return ask_the_way(stop); });
  return now && !now->status.trouble.empty();
}

BucketClient::Way BucketClient::usable(Way way) {
  if (!way.status.trouble.empty()) throw unavailable("{}", way.status.trouble);
  return way;
}

// A bucket is believed in until something goes wrong.
BucketClient::Way BucketClient::way(const std::stop_token& stop) {
  if (const std::scoped_lock lock(mutex_); way_ && way_->status.trouble.empty()) {
    if (way_->status.downloads || Clock::now() < way_->asked_at + memory_of_no_bucket) return *way_;
  }
  return ask_the_way(stop);
}

BucketClient::Way BucketClient::ask_the_way(const std::stop_token& stop) {
  Way way{master_.get<BucketStatus>("/bucket", stop), Clock::now()};
  way.follower = std::make_shared<LinkFollower>(way.status.authorities);
  const std::scoped_lock lock(mutex_);
  return *(way_ = std::move(way));
}

bool BucketClient::is_shunned() {
  const std::scoped_lock lock(mutex_);
  return Clock::now() < shunned_until_;
}

// Each try has a new link, for the last may have expired. The master's word tells a bucket that is away,
// which is waited for, from one that we alone cannot reach.
bool BucketClient::try_to_move(bool BucketStatus::*offered, const std::function<void(LinkFollower&)>& move,
                               const std::stop_token& stop) {
  if (is_shunned()) return false;
  std::string setback;
  int tries = 0;
  for (Way now = usable(way(stop));; now = usable(ask_the_way(stop))) {
    if (!(now.status.*offered)) return false;
    if (tries++ == links_per_blob) break;
    try {
      move(*now.follower);
      const std::scoped_lock lock(mutex_);
      shunning_.reset();
      return true;
    } catch (const NoSuchObject&) {
      return false;
    } catch (const Setback& failure) {
      setback = failure.what();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::conflict) throw;
      setback = error.what();
    }
  }
  shun(setback);
  return false;
}

void BucketClient::shun(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (Clock::now() < shunned_until_) return;
  shunned_until_ = Clock::now() + shunning_.next();
  log::warn("{}; data goes through the master for a while", reason);
}

}  // namespace traygrid
