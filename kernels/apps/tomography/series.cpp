#include "kernels/apps/tomography/series.hpp"

#include <filesystem>
#include <map>
#include <set>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/tomography/scan/half_turns.hpp"
#include "kernels/formats/file_names.hpp"

namespace traygrid::fbp {
namespace {

constexpr std::size_t max_scans = 1000;

std::string normal(const std::string& name) {
  const std::filesystem::path path = std::filesystem::path(name).lexically_normal();
  return (path.has_filename() ? path : path.parent_path()).generic_string();
}

// Ever longer names for a scan's folder.
enum class Naming { stem, path, path_and_extension };

std::string folder_name(const std::string& scan, bool is_folder, Naming naming) {
  const bool keeps_extension = is_folder || naming == Naming::path_and_extension;
  // A part of an HDF5 file goes by the file's name, as long as that tells it apart.
  const std::string name =
      normal(naming == Naming::stem ? scan.substr(0, scan.find(":/", 2)) : replace_all(scan, ":/", "/"));
  const std::string path = keeps_extension ? name : without_extension(name);
  return naming == Naming::stem ? base_name(path) : replace_all(path, "/", "_");
}

}  // namespace

std::vector<std::string> output_folders(const std::vector<std::string>& scans, const Files& inputs) {
  const std::map<std::string, int> reserved{{"", 1}, {".", 1}, {"..", 1}, {"job.json", 1}};
  std::vector<std::string> folders(scans.size());
  std::map<std::string, int> uses = reserved;
  ++uses[""];
  for (const Naming naming : {Naming::stem, Naming::path, Naming::path_and_extension}) {
    for (std::size_t i = 0; i < scans.size(); ++i) {
      if (uses[lower_case(folders[i])] > 1)
        folders[i] = folder_name(scans[i], inputs.is_folder(normal(scans[i])), naming);
    }
    uses = reserved;
    for (const std::string& folder : folders) ++uses[lower_case(folder)];
  }
  for (std::size_t i = 0; i < scans.size(); ++i) {
    while (uses[lower_case(folders[i])] > 1) {
      folders[i] += fmt::format("-{}", i + 1);
      ++uses[lower_case(folders[i])];
    }
  }
  return folders;
}

Series::Series(const Params& params) : params_(params), scans_(file_names(params, "scan")) {
  if (scans_.size() > max_scans) {
    throw too_large(
        "{} scans are more than a job's limit of {}: if they are the images of one scan, "
        "name their folder instead",
        scans_.size(), max_scans);
  }
  std::set<std::string> seen;
  for (const std::string& scan : scans_) {
    if (!seen.insert(normal(scan)).second) throw bad_input("the scan {} is named twice: leave one out", scan);
  }
}

void ScanPlan::add_pack(const Progress& progress, Range range, const std::vector<std::string>& pieces) {
  Order& order = orders.emplace_back(Order{.progress = progress, .range = range, .scan = scan_});
  for (const std::string& piece : pieces) order.pieces.push_back({made.full_name(piece)});
}

std::vector<Series::Member> Series::members(const Files& inputs) const {
  const std::vector<std::string> folders =
      size() == 1 ? std::vector<std::string>(1) : output_folders(scans_, inputs);
  std::vector<Member> members;
  for (std::size_t scan = 0; scan < size(); ++scan) {
    if (!is_series(params_)) {
      members.push_back({scan, folders[scan]});
      continue;
    }
    with_scan(scan, [&](const Params& params) {
      const std::size_t count = find_half_turns(open_scan(params, inputs).angles, scans_[scan]).size();
      const std::string parent = folders[scan].empty() ? "" : folders[scan] + '/';
      for (std::size_t number = 1; number <= count; ++number)
        members.push_back({number * size() + scan, fmt::format("{}{:04}", parent, number)});
    });
    if (members.size() > max_scans) {
      throw too_large(
          "--series would make more than a job's limit of {} volumes: give fewer scans, or "
          "shorter ones",
          max_scans);
    }
  }
  return members;
}

void Series::with_scan(std::size_t index, const std::function<void(const Params&)>& work) const {
  const std::string& scan = scans_[index % size()];
  const std::size_t half_turn = index / size();
  Params params = params_;
  params["scan"] = scan;
  if (half_turn > 0) params[half_turn_param] = static_cast<double>(half_turn - 1);
  try {
    work(params);
  } catch (const Error& error) {
    if (half_turn > 0) {
      throw Error(error.kind(), fmt::format("half turn {} of {}: {}", half_turn, scan, error.what()))
          .in_field(error.field());
    }
    if (scans_.size() == 1 || std::string_view(error.what()).starts_with(scan)) throw;
    throw Error(error.kind(), fmt::format("{}: {}", scan, error.what())).in_field(error.field());
  }
}

}  // namespace traygrid::fbp
