#include "cli/results/unrecorded.hpp"

#include <algorithm>
#include <fstream>
#include <map>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/os/disk.hpp"
#include "common/os/entries.hpp"
#include "common/protocol/json.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

// As much of job.json as shows that an app wrote it.
struct Provenance {
  std::string app;
  struct Versions {
    std::string traygrid;

    BOOST_DESCRIBE_CLASS(Versions, (), (traygrid), (), ())
  } versions;

  BOOST_DESCRIBE_CLASS(Provenance, (), (app, versions), (), ())
};

// job.json does not list an app's outputs, so they go by their usual names. Each app has a preview.png too.
std::vector<std::string> usual_outputs(const std::string& app) {
  const std::map<std::string, std::vector<std::string>> names{
      {"align", {"aligned.star", "averages.mrcs"}},
      {"fbp", {"volume.mrc", "volume.tiff", "volume.h5", "volume.zarr", "centers.csv", "live.png"}},
      {"mlem", {"image.nii", "sensitivity.nii", "likelihood.csv"}},
      {"rdf", {"rdf.csv"}},
      {"reconstruct", {"map.mrc", "residuals.csv"}},
      {"refine", {"map.mrc", "half1.mrc", "half2.mrc", "refined.star", "fsc.csv", "fsc.svg", "iterations"}},
      {"rmsf", {"rmsf.csv", "gyration.csv"}},
      {"simulate", {"particles.star", "true_map.mrc", "Particles"}}};
  if (app == "density" || app == "orbital" || app == "potential")
    return {app + ".dx", app + ".cube", app + ".mrc"};
  return names.contains(app) ? names.at(app) : std::vector<std::string>();
}

std::vector<std::string> folders_in(const fs::path& folder, const auto& is_wanted) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (!is_link(entry) && is_wanted(name)) names.push_back(name);
  }
  return names;
}

bool is_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

bool is_table_of_packs(const fs::path& path) {
  std::string start(1 << 16, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  start = replace_all(start, "pack_", "");
  return start.starts_with("index,") &&
         start.find(",state,exit_code,attempts,worker,error") != std::string::npos;
}

std::string app_named_in(const fs::path& path) {
  const auto found = or_nothing([&] { return from_json<Provenance>(read_file(path)); });
  return found && !found->versions.traygrid.empty() ? found->app : "";
}

}  // namespace

std::vector<std::string> unrecorded_packs(const fs::path& folder) {
  if (!is_file(folder / "packs.csv") || !is_table_of_packs(folder / "packs.csv")) return {};
  std::vector<std::string> names = folders_in(folder, [&](const std::string& name) {
    return name.find_first_not_of("0123456789") == std::string::npos &&
           (is_file(folder / name / "stdout") || is_file(folder / name / "stderr"));
  });
  names.emplace_back("packs.csv");
  return names;
}

std::vector<std::string> unrecorded_outputs(const fs::path& folder) {
  const std::string app = is_file(folder / "job.json") ? app_named_in(folder / "job.json") : "";
  if (app.empty()) return {};
  std::vector<std::string> usual = usual_outputs(app);
  usual.emplace_back("preview.png");
  std::vector<std::string> names = usual;
  // Of several scans, each has a folder. One with a job.json is another job's.
  const auto is_of_a_scan = [&](const std::string& name) {
    return app == "fbp" && !name.starts_with("replaced-") && is_file(folder / name / "preview.png") &&
           !is_file(folder / name / "job.json");
  };
  for (const std::string& scan : folders_in(folder, is_of_a_scan)) {
    for (const std::string& name : usual) names.push_back((scan + '/').append(name));
  }
  names.emplace_back("job.json");
  return names;
}

std::int64_t count_files(const fs::path& folder, const std::vector<std::string>& names) {
  const auto is_no_folder = [](const fs::directory_entry& entry) { return !entry.is_directory(); };
  std::int64_t count = 0;
  for (const std::string& name : names) {
    count += is_file(folder / name)
                 ? 1
                 : std::count_if(fs::recursive_directory_iterator(folder / name), {}, is_no_folder);
  }
  return count;
}

}  // namespace traygrid::cli
