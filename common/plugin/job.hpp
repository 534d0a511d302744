// How a job carries its plug-in: the library is its software, and the certificate stands in its environment.
// Users can give an app neither. So the job keeps the version that it was submitted with, and its workers
// fetch that as they do any input.
#pragma once

#include "common/plugin/manifest.hpp"
#include "common/protocol/execution.hpp"

namespace traygrid::plugin {

// Among the apps of a worker's profile, if it takes plug-ins. No app can have this name.
inline constexpr const char* capability = "(plug-ins)";

// Also gives the job the plug-in's system and, unless it has its own, its time-out. Throws bad_input if the
// job asks for what the plug-in cannot do.
void attach(JobSpec& job, const Certificate& certificate, const Manifest& manifest);

// These throw bad_input if the job lacks what they return.
Certificate certificate_of(const JobSpec& job);
const File& library_of(const JobSpec& job);

}  // namespace traygrid::plugin
