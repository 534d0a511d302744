// The app of a job that brings a plug-in.
#pragma once

#include "kernels/app.hpp"
#include "worker/runner/messages.hpp"

namespace traygrid::runner {

// Its code is loaded by the first plan or pack. Comparing needs none, so the master's own worker loads none.
// `setup` must outlive it.
std::unique_ptr<App> make_plugin_app(const Setup& setup);

// Files named *.f32 agree as floats, within the tolerance; all others must have equal bytes.
bool plugin_files_agree(const std::string& name, const Source& one, const Source& other, double tolerance);

}  // namespace traygrid::runner
