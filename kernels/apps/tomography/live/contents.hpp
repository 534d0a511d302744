// What the frames of a scan that is fed to a job are, and how its client keeps the job informed of that.
//
// All is told as named lists of words. A line of the journal has a list's name, how many of its words stay,
// and those that follow them, with tabs between. So the journal grows with the scan, and not with its square.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/apps/tomography/scan/recording.hpp"

namespace traygrid::fbp {

struct Contents {
  // Frames are numbered from 0, in the order in which they were fed. Some may have no part in the scan.
  std::vector<int> views;
  std::vector<int> flats;
  std::vector<int> darks;
  std::vector<int> flat_places;  // As `Images` has them.
  AngleList angles;              // Until the scan is complete, there may be more or fewer than views.
  int planned_views = 0;         // 0 if that is unknown.
  Setting setting;
  std::vector<std::vector<double>> name_numbers;  // These two are as `Recording` has them.
  std::string numbering_gap;
  std::vector<std::string> warnings;
  bool is_complete = false;
};

class Journal {
 public:
  // Gives the lines that bring a reader from the last contents to these.
  std::string write(const Contents& contents);

  // Throws bad_input for what `write` cannot have given.
  void read(std::string_view lines);
  Contents contents() const;

  using Lists = std::map<std::string, std::vector<std::string>>;

 private:
  Lists lists_;
};

}  // namespace traygrid::fbp
