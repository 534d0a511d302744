// The angles of a scan's views.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace traygrid::fbp {

struct AngleList {
  std::vector<double> values;
  std::string unit;    // As labelled; empty if they are not.
  std::string origin;  // For messages.
};

// One angle for each line or cell, however the file was saved; docs/fbp.md gives the rules. Throws bad_input,
// naming the line, for what is malformed or ambiguous.
AngleList parse_angle_file(std::string_view bytes, const std::string& name);

// Even steps for "FIRST:LAST", in degrees and with both ends; nothing if `text` has another form.
std::optional<AngleList> parse_angle_range(std::string_view text, int views);

// Values without a unit are degrees. But "degrees" that span one turn in radians, or less, are radians: no
// scan covers only six degrees. Throws bad_input for an unknown unit.
std::vector<double> to_radians(const AngleList& angles);

// Whether `to_radians` takes them for radians although they are labelled as degrees.
bool is_mislabelled(const AngleList& angles);

// A warning, if `to_radians` makes an unlikely scan of them.
std::optional<std::string> doubt_about(const AngleList& angles, bool expects_many_turns = false);

// The indices of the views, from the lowest angle to the highest.
std::vector<int> views_by_angle(std::span<const double> radians);

// Each view's share of the half turn, which add up to pi. Views that look the same or the opposite way divide
// one share, and the edges of a missing wedge do not stand in for it.
std::vector<double> view_weights(std::span<const double> radians);

}  // namespace traygrid::fbp
