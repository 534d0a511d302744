#include "worker/runner/plugin_app.hpp"

#include "common/os/disk.hpp"
#include "common/os/entries.hpp"
#include "common/plugin/job.hpp"
#include "kernels/binary_files.hpp"
#include "kernels/formats/agreement.hpp"
#include "kernels/plugin/instance.hpp"
#include "worker/runner/comparison.hpp"
#include "worker/runner/grid_files.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

// A library can only be loaded from a file, which must not change from then on.
fs::path copy_library(const Setup& setup) {
  fs::path file = fs::path(setup.scratch_folder) / (setup.job.app + ".plugin");
  if (fs::exists(file)) return file;
  const auto bytes = read_values<char>(*open_grid_file(plugin::library_of(setup.job), setup));
  const fs::path draft = file.string() + ".part";
  write_file(draft, {bytes.data(), bytes.size()});
  rename_entry(draft, file);
  return file;
}

class PluginApp final : public App {
 public:
  explicit PluginApp(const Setup& setup)
      : setup_(setup), manifest_(plugin::verify(plugin::certificate_of(setup.job))) {}

  AppDescription describe() const override { return manifest_.app; }
  // Its first plan does the checking.
  std::vector<std::string> check(const Params& /*params*/, const Files& /*inputs*/) const override {
    return {};
  }
  Plan plan(const PlanContext& context) override { return instance().plan(context); }
  void compute(const PackContext& context) override { instance().compute(context); }

  bool agree(const std::string& name, const Source& one, const Source& other) const override {
    return plugin_files_agree(name, one, other, manifest_.tolerance);
  }

 private:
  plugin::Instance& instance() {
    return instance_ ? *instance_ : instance_.emplace(plugin::load_library(copy_library(setup_)));
  }

  const Setup& setup_;
  plugin::Manifest manifest_;
  std::optional<plugin::Instance> instance_;
};

}  // namespace

std::unique_ptr<App> make_plugin_app(const Setup& setup) { return std::make_unique<PluginApp>(setup); }

bool plugin_files_agree(const std::string& name, const Source& one, const Source& other, double tolerance) {
  return have_equal_bytes(name, one, other) ||
         (name.ends_with(".f32") && floats_agree(one, other, {.norm = tolerance, .allows_gaps = true}));
}

}  // namespace traygrid::runner
