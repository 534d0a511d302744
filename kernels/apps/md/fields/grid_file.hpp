// OpenDX, Gaussian cube and MRC files, made of pieces that packs write apart.
#pragma once

#include "kernels/apps/md/fields/grid.hpp"
#include "kernels/formats/envelope.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::md::fields {

enum class GridFormat { dx, cube, mrc };

// --format, with the first choice as its default. The choices are the formats' extensions.
tg::Option format_option(const std::string& choices);
GridFormat read_format(const Params& params);

struct Nucleus {
  Vector position{};
  int element = 0;
  float charge = 0;  // Less than the element's under a pseudopotential.
};

struct Legend {
  std::string title;            // One line.
  std::vector<Nucleus> nuclei;  // Only a cube lists them.
};

// A file holds the points as [plane][row][column].
struct GridFile {
  // Along which of x, y and z the planes, the rows and the columns follow each other.
  std::array<int, 3> axes() const {
    return format == GridFormat::mrc ? std::array{2, 1, 0} : std::array{0, 1, 2};
  }
  Shape shape() const { return {grid.size[axes()[0]], grid.size[axes()[1]], grid.size[axes()[2]]}; }
  bool is_text() const { return format != GridFormat::mrc; }

  Envelope envelope(const Legend& legend, const Statistics& statistics) const;
  // Writes the piece that holds whole planes of finite `values`, from `first_plane` on.
  void write_piece(std::span<const float> values, int first_plane, Outputs& outputs, const std::string& name,
                   int threads = 1) const;

  Grid grid;
  GridFormat format = GridFormat::mrc;
};

// The values in a piece of a text file; nothing if it holds anything else.
std::optional<std::vector<float>> read_text_piece(std::string_view text);

}  // namespace traygrid::md::fields
