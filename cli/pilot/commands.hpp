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

namespace command {
int pilot_slurm(const Invocation& typed);  // On the login node.
int pilot_node(const Invocation& typed);   // In each job.
}  // namespace command

}  // namespace traygrid::cli
