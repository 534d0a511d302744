#include "common/protocol/program.hpp"

#include <algorithm>

#include "common/protocol/json.hpp"

namespace traygrid {
namespace {

// A plug-in's job keeps its library as its software, and these among its variables.
constexpr const char* certificate_variable = "TRAYGRID_PLUGIN";
constexpr const char* backends_variable = "TRAYGRID_PLUGIN_BACKENDS";

std::span<const std::string> words_of(const JobSpec& job, const char* name) {
  const auto found = job.params.find(name);
  const auto* words =
      found == job.params.end() ? nullptr : std::get_if<std::vector<std::string>>(&found->second);
  return words == nullptr ? std::span<const std::string>() : *words;
}

std::string_view variable_of(const JobSpec& job, const char* name) {
  const auto found = job.env.find(name);
  return found == job.env.end() ? std::string_view() : found->second;
}

}  // namespace

Program program_of(const JobSpec& job) {
  if (job.app == function_app().name) return Function{words_of(job, "argv")};
  if (job.app == command_app().name) {
    return Command{words_of(job, "argv"), words_of(job, "input_paths"), job.env,
                   job.collect,           job.collect_optional,         job.checkpoint};
  }
  if (job.software.empty()) return BuiltIn();
  const auto library = std::ranges::find(job.inputs, job.software, &File::name);
  Plugin plugin{variable_of(job, certificate_variable), library == job.inputs.end() ? nullptr : &*library};
  const std::string_view listed = variable_of(job, backends_variable);
  std::ranges::copy_if(all_backends, std::back_inserter(plugin.backends), [&](Backend backend) {
    return listed.empty() || listed.find(to_string(backend)) != std::string_view::npos;
  });
  return plugin;
}

void make_plugin_job(JobSpec& job, std::string certificate, const Part& library,
                     const std::vector<Backend>& backends) {
  job.software = fmt::format(".{}.plugin", job.app);
  job.inputs.push_back({.name = job.software, .parts = {library}});
  job.env = {{certificate_variable, std::move(certificate)}, {backends_variable, to_json(backends)}};
}

}  // namespace traygrid
