// The options that the molecular-dynamics apps share, and the system that they name.
#pragma once

#include "common/base/app_description.hpp"
#include "kernels/md/system/run.hpp"
#include "kernels/md/system/selection.hpp"

namespace traygrid::md {

// An app takes either a trajectory and perhaps its topology,
Option trajectory_argument();  // "trajectory", positional.
Option topology_option();      // --topology FILE
// or a structure and perhaps a trajectory of it.
Option structure_argument(std::string placeholder, std::string help);  // "structure", positional.
Option trajectory_option();                                            // --trajectory FILE

Option select_option();  // --select SELECTION; by default all.
Option frames_option();  // --frames A:B[:STEP]; by default all.

Option cell_option();  // --cell A,B,C
Option no_splice_option();

inline bool is_set(const Params& params, std::string_view flag) {
  return find_param<bool>(params, flag).value_or(false);
}

struct System {
  // Without a topology, that of the trajectory's own file. Its positions and cell are the first frame's.
  Structure structure;
  Selection selection;  // What --select matches.
  Run trajectory;  // The frames that --frames leaves. Without a trajectory, those of the structure's file.
  std::vector<std::string> files;     // For App::check to return.
  std::vector<std::string> warnings;  // Of both files, for the first plan.
};

// Reads and checks whichever of the options above are in `params`; errors blame the option at fault. It finds
// every frame, and tries the first and the last.
System read_system(const Params& params, const Files& inputs);

// What an app's further option of the kind of --select matches.
Selection read_selection(const Params& params, const std::string& option, System& system);

}  // namespace traygrid::md
