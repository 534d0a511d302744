// Puts the master together.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "master/blobs/s3/settings.hpp"
#include "master/http/trusted_proxy.hpp"
#include "master/notify/settings.hpp"

namespace traygrid {

struct MasterSettings {
  std::filesystem::path data;
  std::string database;  // PostgreSQL's URL, which may hold a password; empty for SQLite.
  std::filesystem::path blob_folder;
  std::string listen = "127.0.0.1:7447";
  std::vector<std::string> urls;
  std::chrono::milliseconds lease_timeout{};
  std::filesystem::path certificate;  // With `key`, the admin's own.
  std::filesystem::path key;
  std::vector<std::filesystem::path> shares;
  std::string sandbox = "on";
  std::string checks = "on";
  std::chrono::milliseconds keep{};
  std::chrono::milliseconds upload_grace{};
  std::optional<std::uint64_t> quota_bytes;
  s3::Options bucket;
  notify::Settings notices;
  std::optional<http::TrustedProxy> proxy;
  std::size_t max_connections = 32'768;
  bool is_throwaway = false;   // It serves one `traygrid run --local`.
  bool needs_no_apps = false;  // That run is of a command, so no planner is started.
};

// Serves, or on PostgreSQL takes turns with other masters, until `stop` is requested. Prints to stdout once
// it is ready.
void run_master(const MasterSettings& settings, const std::stop_token& stop);

}  // namespace traygrid
