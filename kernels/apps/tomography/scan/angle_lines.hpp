// Splits a file of angles into lines of cells, and settles what its commas mean.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace traygrid::fbp {

struct AngleCell {
  std::string text;  // In lower case.
  std::optional<double> number;
};

struct AngleLine {
  int number = 0;  // From 1.
  bool is_comment = false;
  std::vector<AngleCell> cells;  // At least one.

  bool has_number() const;
};

std::vector<AngleLine> split_angle_lines(std::string_view bytes, const std::string& name);

}  // namespace traygrid::fbp
