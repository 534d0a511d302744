// The options that the molecular-dynamics apps share, and the system that they name.
#pragma once

#include "common/base/params.hpp"
#include "kernels/formats/molecules/run.hpp"
#include "kernels/formats/molecules/selection.hpp"
#include "kernels/kit/description.hpp"

namespace traygrid::md {

// An app takes either a trajectory and perhaps its topology,
tg::Option trajectory_argument();  // "trajectory", positional.
tg::Option topology_option();      // --topology FILE
// or a positional "structure" and perhaps a trajectory of it.
tg::Option trajectory_option();  // --trajectory FILE

tg::Option select_option();                                       // --select SELECTION; by default all.
tg::Option selection_option(const char* name, const char* help);  // This one has no default.
tg::Option frames_option();                                       // --frames A:B[:STEP]; by default all.

tg::Option cell_option();  // --cell A,B,C
tg::Option no_splice_option();

struct System {
  // Without a topology, that of the trajectory's own file. Its positions and cell are the first frame's.
  Structure structure;
  Selection selection;  // What --select matches.
  Run trajectory;  // The frames that --frames leaves. Without a trajectory, those of the structure's file.
  std::vector<std::string> files;     // An app's `check` returns these.
  std::vector<std::string> warnings;  // Of both files, for the first plan.
};

// Reads and checks whichever of the options above are in `params`; errors blame the option at fault. It finds
// every frame, and tries the first and the last.
System read_system(const Params& params, const Files& inputs);

// What an app's further option of the kind of --select matches.
Selection read_selection(const Params& params, const std::string& option, System& system);

}  // namespace traygrid::md
