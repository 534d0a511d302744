// The state has a line for each scan, which is empty once that is finished.
#include "kernels/fbp/series.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <utility>

#include "common/base/error.hpp"
#include "common/base/file_options.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/file_names.hpp"

namespace traygrid::fbp {
namespace {

constexpr std::size_t max_scans = 1000;
constexpr const char* scan_instruction = "scan";
constexpr char prefix_end = '+';

std::string prefix_of(std::size_t index) { return fmt::format("{}{}", index, prefix_end); }

std::string normal(const std::string& name) {
  const std::filesystem::path path = std::filesystem::path(name).lexically_normal();
  return (path.has_filename() ? path : path.parent_path()).generic_string();
}

// The working files of one scan. They lie in no folders.
class OwnFiles final : public Files, public Outputs {
 public:
  OwnFiles(std::size_t index, const Files& made, Outputs& outputs)
      : prefix_(prefix_of(index)), made_(made), outputs_(outputs) {}

  bool is_file(const std::string& name) const override { return made_.is_file(prefix_ + name); }
  bool is_folder(const std::string& /*name*/) const override { return false; }
  std::vector<std::string> list(const std::string& /*folder*/) const override { return {}; }
  std::unique_ptr<Source> open(const std::string& name) const override { return made_.open(prefix_ + name); }
  void append(const std::string& name, std::span<const std::byte> bytes) override {
    outputs_.append(prefix_ + name, bytes);
  }
  void destine(const std::string& name, const std::string& whole, std::uint64_t offset) override {
    outputs_.destine(prefix_ + name, prefix_ + whole, offset);
  }

 private:
  std::string prefix_;
  const Files& made_;
  Outputs& outputs_;
};

void merge(Plan own, std::size_t index, const std::string& folder, Plan& all) {
  const auto add_prefix = [&](std::vector<std::string>& names) {
    for (std::string& name : names) name.insert(0, prefix_of(index));
  };
  for (Plan::Pack& pack : own.packs) {
    pack.instructions[scan_instruction] = static_cast<double>(index);
    add_prefix(pack.files);
    all.packs.push_back(std::move(pack));
  }
  for (Plan::Output& output : own.outputs) {
    add_prefix(output.parts);
    all.outputs.push_back({fmt::format("{}/{}", folder, output.name), std::move(output.parts)});
  }
  for (const auto& [name, value] : own.figures) all.figures[fmt::format("{}/{}", folder, name)] = value;
  for (const std::string& warning : own.warnings)
    all.warnings.push_back(fmt::format("{}: {}", folder, warning));
  all.pack_memory_bytes = std::max(all.pack_memory_bytes, own.pack_memory_bytes);
  all.output_bytes += own.output_bytes;
  all.state += own.state;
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
    throw Error(Error::Kind::too_large,
                fmt::format("{} scans are more than a job's limit of {}: if they are the images of one scan, "
                            "name their folder instead",
                            scans_.size(), max_scans));
  }
  std::set<std::string> seen;
  for (const std::string& scan : scans_) {
    if (!seen.insert(normal(scan)).second) throw bad_input("the scan {} is named twice: leave one out", scan);
  }
}

void Series::for_each(const std::function<void(const Params&)>& visit) const {
  for (std::size_t index = 0; index < scans_.size(); ++index) with_scan(index, visit);
}

Plan Series::plan(const PlanContext& context, const std::function<Plan(const PlanContext&)>& plan_one) const {
  const std::vector<std::string> folders = output_folders(scans_, context.inputs);
  std::istringstream states(context.state);
  Plan all;
  for (std::size_t index = 0; index < scans_.size(); ++index) {
    std::string state;
    std::getline(states, state);
    with_scan(index, [&](const Params& params) {
      if (context.round > 1 && state.empty()) return;
      OwnFiles files(index, context.made, context.outputs);
      if (scans_.size() == 1) {
        all = plan_one(
            {params, context.inputs, context.made, context.outputs, context.round, state, context.pool});
      } else {
        merge(plan_one({params, context.inputs, files, files, context.round, state, context.pool}), index,
              folders[index], all);
      }
    });
    all.state += '\n';
  }
  return all;
}

void Series::compute(const PackContext& context,
                     const std::function<void(const PackContext&)>& compute_one) const {
  const std::optional<double> index = find_param<double>(context.instructions, scan_instruction);
  with_scan(static_cast<std::size_t>(index.value_or(0)), [&](const Params& params) {
    if (!index)
      return compute_one(
          {params, context.instructions, context.inputs, context.made, context.outputs, context.device});
    OwnFiles files(static_cast<std::size_t>(*index), context.made, context.outputs);
    compute_one({params, context.instructions, context.inputs, files, files, context.device});
  });
}

std::string Series::own_name(const std::string& name) { return name.substr(name.find(prefix_end) + 1); }

void Series::with_scan(std::size_t index, const std::function<void(const Params&)>& work) const {
  const std::string& scan = scans_.at(index);
  Params params = params_;
  params["scan"] = scan;
  try {
    work(params);
  } catch (const Error& error) {
    if (scans_.size() == 1 || std::string_view(error.what()).starts_with(scan)) throw;
    throw Error(error.kind(), fmt::format("{}: {}", scan, error.what())).in_field(error.field());
  }
}

}  // namespace traygrid::fbp
