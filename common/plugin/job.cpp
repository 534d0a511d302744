#include "common/plugin/job.hpp"

#include "common/base/error.hpp"
#include "common/base/field.hpp"
#include "common/protocol/json.hpp"
#include "common/protocol/program.hpp"

namespace traygrid::plugin {
namespace {

Plugin plugin_of(const JobSpec& job) { return std::get<Plugin>(program_of(job)); }

}  // namespace

void attach(JobSpec& job, const Certificate& certificate, const Manifest& manifest) {
  make_plugin_job(job, to_json(certificate), manifest.library, manifest.backends);
  check_field("inputs", [&] { check_files(job.inputs); });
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
  const std::string_view text = plugin_of(job).certificate;
  if (text.empty()) throw bad_input("the plug-in is not signed");
  return from_json<Certificate>(text);
}

const File& library_of(const JobSpec& job) {
  const File* const library = plugin_of(job).library;
  if (library == nullptr) throw bad_input("the job lacks its plug-in's library");
  return *library;
}

}  // namespace traygrid::plugin
