// The master's own calls to an S3 bucket. Keys are relative to the prefix. Any thread may call.
#pragma once

#include <atomic>
#include <optional>

#include "common/base/error.hpp"
#include "common/net/link_follower.hpp"
#include "master/blobs/s3/signer.hpp"

namespace traygrid::s3 {

// The store is there, and says no. To a master that serves this is an absence like any other: it may pass.
class Refusal : public Error {
 public:
  explicit Refusal(const Error& error) : Error(error) {}
};

// Calls throw `unavailable`, also once `stop` is requested.
class Bucket {
 public:
  Bucket(Settings settings, std::stop_token stop);

  const Settings& settings() const { return settings_; }

  // Nothing if there is no such object. Less than `size` if it ends sooner.
  std::optional<std::string> get(const std::string& key);
  std::optional<std::string> get(const std::string& key, std::uint64_t offset, std::uint64_t size);
  void put(const std::string& key, std::string_view bytes);
  void copy(const std::string& from, const std::string& to);
  void remove(const std::string& key);
  // What follows `folder` in each key that begins with it.
  std::vector<std::string> list(const std::string& folder);

  // For links, the master's or others'. The signer goes by the store's clock.
  Call call(std::string method, const std::string& key, const Place& place) const;
  Signer signer() const;
  std::string copy_source(const std::string& key) const;
  // Returns whatever the store answers.
  HttpReply follow(const BlobLink& link, const HttpRequest& request);

 private:
  Call own_call(std::string method, const std::string& key) const;
  HttpReply send(const Call& call, std::string_view body = {});
  std::optional<std::string> contents(HttpReply reply) const;
  [[noreturn]] void fail(const HttpReply& reply, std::string_view action) const;

  Settings settings_;
  std::stop_token stop_;
  LinkFollower follower_;
  std::atomic<std::time_t> store_ahead_s_ = 0;  // Of our clock.
};

}  // namespace traygrid::s3
