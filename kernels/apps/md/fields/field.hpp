// A field is a sum of terms. An app says which terms its input stands for, and planning.hpp does the
// rest: the grid, the packs, the sums, the file and the preview.
#pragma once

#include <map>

#include "kernels/apps/md/fields/grid_file.hpp"
#include "kernels/apps/md/fields/placing.hpp"

namespace traygrid::md::fields {

enum class Law {
  insertion,  // The free energy of a probe, which `ligands` sums in stages of its own.
  coulomb,    // Σ weight / r
  gaussians,  // Σ weight u^a v^b w^c exp(-u² - v² - w²), with (u, v, w) = (point - center) / width
  squares,    // The same sum over each group of terms, squared, and summed over the groups.
};

// How Coulomb's law is summed. `automatic` takes the quicker way for a large job, and else the direct one.
enum class Method { direct, multilevel, quicker, automatic };

struct Term {
  Vector center{};  // In the first frame.
  double weight = 0;
  float width = 1;
  std::array<int, 3> powers{};  // a, b, c
  int atom = 0;                 // Which it follows through a trajectory.
  int group = 0;                // Those of one group stand together.
};

struct Field {
  Law law = Law::coulomb;
  std::vector<Term> terms;
  std::optional<Run> trajectory;  // The field is the mean over its frames.
  GridRequest grid;
  Bounds bounds;  // Of the atoms, in the first frame.
  Legend legend;
  Placing placing;                           // Of the trajectory's frames.
  std::optional<std::string> selected_from;  // The topology, if --select is applied to each frame.
  Method method = Method::direct;

  std::vector<std::string> files;  // The app's `check` returns these.
  std::map<std::string, double> figures;
  std::vector<std::string> warnings;
};

}  // namespace traygrid::md::fields
