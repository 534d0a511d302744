// A plan of a built-in app may start a job of another, its child, and wait for it.
#pragma once

#include <map>

#include "common/protocol/base_types.hpp"
#include "common/protocol/file.hpp"
#include "common/protocol/ids.hpp"

namespace traygrid {

// The child has all else from its parent.
struct ChildOrder {
  std::string app;
  Params params;
  std::vector<File> inputs;  // They join the parent's.
};
BOOST_DESCRIBE_STRUCT(ChildOrder, (), (app, params, inputs))

// What the parent's next plan step is told. It gets the outputs as made files, in `folder`.
struct ChildReport {
  std::string folder;
  std::vector<std::string> outputs;
  std::map<std::string, double> figures;
  std::vector<std::string> warnings;
};
BOOST_DESCRIBE_STRUCT(ChildReport, (), (folder, outputs, figures, warnings))

}  // namespace traygrid
