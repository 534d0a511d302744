// `traygrid pilot`: workers as jobs of a cluster.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace traygrid::cli {

struct Invocation;

struct PilotOptions {
  std::optional<std::string> invite;
  std::string name = "pilot";
  std::string data;
  int max_pilots = 10;
  int max_queued = 4;
  std::optional<std::string> wall_time;
  std::string idle = "1m";
  std::string poll = "10s";
  std::optional<std::string> relay;  // [HOST][:PORT]
  std::vector<std::string> sbatch_arguments;

  // For the workers.
  std::vector<std::string> tags;
  std::vector<std::string> shares;
  std::string sandbox = "on";
  bool allow_network = false;
  std::string scratch;
  std::string cache_size = "20G";
};

// This is what each job runs. `data` is the folder of its orders.
int be_pilot(const Invocation& typed, const std::string& data);

}  // namespace traygrid::cli
