// The tables and plots that the molecular apps write.
#pragma once

#include "kernels/formats/molecules/run.hpp"
#include "kernels/formats/molecules/selection.hpp"
#include "kernels/kit/plan.hpp"

namespace traygrid::md {

// These are the numbers that --frames leaves.
struct FrameNumbers {
  static FrameNumbers of(const Run& run);

  std::uint64_t first = 0;
  std::uint64_t step = 1;
  std::uint64_t count = 0;
};

// This sums up a column of a table that has a row for each frame.
struct Series {
  double mean = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  tg::Curve curve;  // In a long run, each of its points is the mean of several frames.
};

// Writes a table with the column "frame" and the given ones. Each part has the values of some frames, as
// [frame][column], and only one is held at a time.
std::vector<Series> write_by_frame(tg::Plan& plan, const std::string& name,
                                   const std::vector<std::string>& columns, const FrameNumbers& frames,
                                   const std::vector<tg::Shared<std::vector<double>>>& parts);

// Writes the chart under that name, and its last curve as preview.png.
void write_plot(tg::Plan& plan, const std::string& name, const tg::Chart& chart);

std::string csv_cell(const std::string& text);

// These columns tell the residues of some atoms apart. A `suffix` follows the name of each.
class ResidueColumns {
 public:
  // Rows of atoms have their indices, so there two residues may look alike.
  enum class Rows : std::uint8_t { residues, atoms };

  ResidueColumns(const Structure& structure, const Selection& atoms, Rows rows = Rows::residues);

  static std::string header(std::string_view suffix = "");
  static std::string cells(const Atom& atom);
  // Chains, insertion codes and the residues' indices get columns only where they are needed. Both texts then
  // begin with a comma.
  std::string further_header(std::string_view suffix = "") const;
  std::string further_cells(const Atom& atom) const;

 private:
  std::string Atom::*chain_ = &Atom::chain;  // Segments may stand in for chains.
  bool has_chains_ = false;
  bool has_indices_ = false;
};

}  // namespace traygrid::md
