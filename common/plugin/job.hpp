// How a job carries its plug-in: the library is its software, and the certificate stands in its environment.
// Users can give an app neither. So the job keeps the version that it was submitted with, and its workers
// fetch that as they do any input.
#pragma once

#include "common/plugin/manifest.hpp"
#include "common/protocol/submission.hpp"

namespace traygrid::plugin {

// Among the apps of a worker's profile, if it takes plug-ins. No app can have this name.
inline constexpr const char* capability = "(plug-ins)";

inline bool has_plugin(const JobSpec& job) { return !job.is_command() && !job.software.empty(); }

// Also gives the job the plug-in's system and, unless it has its own, its time-out. Throws bad_input if the
// job asks for what the plug-in cannot do.
void attach(JobSpec& job, const Certificate& certificate, const Manifest& manifest);

// True for any back end if the job has no plug-in.
bool can_compute_on(const JobSpec& job, Backend backend);

// These throw bad_input if the job lacks what they return.
Certificate certificate_of(const JobSpec& job);
const File& library_of(const JobSpec& job);

}  // namespace traygrid::plugin
