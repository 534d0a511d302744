#include "common/plugin/job.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/field.hpp"
#include "common/protocol/json.hpp"

namespace traygrid::plugin {
namespace {

constexpr const char* certificate_variable = "TRAYGRID_PLUGIN";

}  // namespace

void attach(JobSpec& job, const Certificate& certificate, const Manifest& manifest) {
  job.software = fmt::format(".{}.plugin", job.app);
  job.inputs.push_back({.name = job.software, .parts = {manifest.library}});
  check_field("inputs", [&] { check_files(job.inputs); });
  job.env = {{certificate_variable, to_json(certificate)},
             {plugin_backends_variable, to_json(manifest.backends)}};
  if (const auto backend = job.needs.backend; backend && !execution_of(job).computes_on(*backend)) {
    throw bad_input("the plug-in {} was built without kernels for {}: choose another back end", job.app,
                    to_string(*backend))
        .in_field("needs.backend");
  }
  if (!job.timeout) job.timeout = manifest.timeout;
  const std::string os = manifest.platform.substr(0, manifest.platform.find('-'));
  if (!job.needs.os.empty() && job.needs.os != os)
    throw bad_input("the plug-in {} was built for {}, and cannot run on {}", job.app, os, job.needs.os)
        .in_field("needs.os");
  job.needs.os = os;
}

Certificate certificate_of(const JobSpec& job) {
  const auto text = job.env.find(certificate_variable);
  if (text == job.env.end()) throw bad_input("the plug-in is not signed");
  return from_json<Certificate>(text->second);
}

const File& library_of(const JobSpec& job) {
  const auto library = std::ranges::find(job.inputs, job.software, &File::name);
  if (library == job.inputs.end()) throw bad_input("the job lacks its plug-in's library");
  return *library;
}

}  // namespace traygrid::plugin
