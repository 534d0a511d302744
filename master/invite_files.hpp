// The invites that a master leaves in its data folder: admin.invite, worker.invite, and the line to paste in
// worker.install. Any thread may call.
#pragma once

#include <filesystem>
#include <mutex>

#include "master/http/routes.hpp"

namespace traygrid {

class InviteFiles {
 public:
  // Writes all three. A file keeps its token while that is good, so deleting it gets a new one.
  InviteFiles(http::Grid& grid, std::filesystem::path data);

  // Brings the workers' two up to date with the grid's release key, and renews the line before it expires.
  // Once worker.invite has been revoked or deleted, both are left alone until the next start.
  void refresh();

 private:
  std::string good_token_of(const std::filesystem::path& file, Role role);
  void write_for_workers(const std::string& token);
  std::string token_for_line();

  http::Grid& grid_;
  std::filesystem::path data_;
  std::mutex mutex_;
};

}  // namespace traygrid
