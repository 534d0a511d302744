// A job that a plan step starts in place of a round. The next plan step runs once that child is done.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/base/params.hpp"

namespace traygrid {

struct ChildJob {
  std::string app;
  Params params;
  // It has its parent's inputs, and these. Each is a name for it, with the made file that it stands for.
  std::map<std::string, std::string> inputs{};
};

struct ChildResults {
  std::string folder;                // The plan step finds the child's outputs there, among the made files.
  std::vector<std::string> outputs;  // These are their names within the folder.
  std::map<std::string, double> figures;
  std::vector<std::string> warnings;

  std::string file(const std::string& output) const { return folder + '/' + output; }
};

}  // namespace traygrid
