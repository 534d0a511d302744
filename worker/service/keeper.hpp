// Keeps the installed worker running, as systemd does on Linux.
#pragma once

#include <filesystem>
#include <stop_token>

namespace traygrid::service {

// Of this installation. deploy/windows knows the same.
struct Places {
  Places();

  std::filesystem::path installation;
  std::filesystem::path run;  // Sockets and locks.
  bool for_everybody;         // It is the system's service, and not one account's.
  std::filesystem::path data;
};

// Runs the worker whenever it has joined a grid, until `stop` is requested. It then hands its packs back.
void keep_worker(const Places& places, const std::stop_token& stop);

// The same for one account, until `stop_own_worker` is called. Returns at once if that is being done already.
void keep_own_worker(const Places& places);
void stop_own_worker(const Places& places);

}  // namespace traygrid::service
