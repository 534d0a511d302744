// How a job is cut, and the files that its steps pass on.
//
// The grid is cut into slabs of planes, and a trajectory into parts. A job has up to three rounds:
//   bound  finds where the atoms go in each part, if the grid is to enclose them;
//   sum    computes each slab from each part;
//   merge  adds up each slab's parts, if there are several.
// The pack that completes a slab writes it as a piece of the final file, with a summary.
#pragma once

#include "kernels/md/fields/field.hpp"

namespace traygrid::md::fields {

struct Layout {
  Range planes(int slab) const {
    const int all = file.shape().images;
    return {all * slab / slabs, all * (slab + 1) / slabs};
  }
  std::uint64_t points(int slab) const { return planes(slab).size() * file.shape().image_pixels(); }

  std::string piece_file(int slab) const {
    return (file.is_text() ? "text-" : "floats-") + std::to_string(slab);
  }

  GridFile file;
  Law law = Law::coulomb;
  int slabs = 1;
  int parts = 1;
  int frames = 1;
};

inline const std::string layout_file = "layout";
inline const std::string terms_file = "terms";

inline std::string bounds_file(int part) { return "bounds-" + std::to_string(part); }
inline std::string summary_file(int slab) { return "summary-" + std::to_string(slab); }
inline std::string sums_file(int slab, int part) {
  return "sums-" + std::to_string(slab) + "-" + std::to_string(part);
}

inline bool is_bounds_file(std::string_view name) { return name.starts_with("bounds-"); }
inline bool is_text_piece(std::string_view name) { return name.starts_with("text-"); }

// A pack's instructions have the name of its round as "task".
namespace task {
inline const std::string bound = "bound";
inline const std::string sum = "sum";
inline const std::string merge = "merge";
}  // namespace task

}  // namespace traygrid::md::fields
