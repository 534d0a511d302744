// How particles are spread over packs. A share is a run of neighbours in the stacks, so each stack goes to
// one worker, or two, and stays there for as long as the pool is the same.
#pragma once

#include <functional>

#include "kernels/app.hpp"
#include "kernels/cryoem/particles/dataset.hpp"

namespace traygrid::cryoem {

struct Sharing {
  std::uint64_t result_bytes = 0;   // What each pack returns, however few its particles.
  std::vector<std::string> files;   // What each needs beside its share,
  std::vector<std::string> inputs;  // and reads whole beside its images.
  int blocks = 1;                   // The packs take only every so many particles,
  int block = 0;                    // beginning with this one.
};

// Makes enough packs to keep the pool busy, but not so many that their results outweigh their images.
std::vector<Plan::Pack> share_out(const Dataset& dataset, const Sharing& sharing, const PlanContext& context);

// A pack that gathers the files named by `of_share` from `shares` packs.
Plan::Pack merging_pack(int shares, const std::vector<std::string>& results, const Sharing& sharing);

// What a pack's instructions say.
struct Assignment {
  explicit Assignment(const Params& instructions);

  bool merges() const { return !share; }
  bool is_alone() const { return shares == 1; }
  // For a pack that merges, the file "box": a dataset without particles.
  Dataset load_share(const Files& made) const;

  std::optional<int> share;
  int shares = 1;
};

std::string of_share(std::string_view name, int share);
std::vector<std::string> of_shares(std::string_view name, int shares);

// A pack's particles with their new poses, and all packs' in place of the dataset's.
void save_posed(std::span<const Particle> particles, int share, Outputs& outputs);
void gather_posed(Dataset& dataset, int shares, const Files& made);
bool is_posed_file(const std::string& name);

// Rounding may send a particle to another of two poses that fit equally well, so most must agree, not all.
bool posed_files_agree(const Source& one, const Source& other);

}  // namespace traygrid::cryoem
