#include "tests/kernels/run_app.hpp"

namespace traygrid {
namespace {

// Only the named files, without a copy of their bytes.
class SomeFiles final : public Files {
 public:
  SomeFiles(const Files& all, const std::vector<std::string>& names) : all_(all) {
    for (const std::string& name : names) names_[name] = name;
  }

  bool is_file(const std::string& name) const override { return names_.is_file(name); }
  bool is_folder(const std::string& name) const override { return names_.is_folder(name); }
  std::vector<std::string> list(const std::string& folder) const override { return names_.list(folder); }
  std::unique_ptr<Source> open(const std::string& name) const override {
    return all_.open(read_whole(*names_.open(name)));
  }

 private:
  const Files& all_;
  MemoryFiles names_;  // Each holds the name that `all_` knows it by.
};

MemoryFiles copy_of(const Files& files, const std::vector<std::string>& names) {
  MemoryFiles copy;
  for (const std::string& name : names) copy[name] = read_whole(*files.open(name));
  return copy;
}

// What a step has written replaces an older file of its name.
void take_over(MemoryFiles& files, const MemoryFiles& written) {
  for (const std::string& name : written.names()) files[name] = read_whole(*written.open(name));
}

}  // namespace

MemoryFiles AppResult::files() const {
  MemoryFiles files;
  for (const auto& [name, bytes] : outputs) files[name] = bytes;
  return files;
}

AppResult run_app(std::string_view app, const Params& given, const Files& files, Device& device, Pool pool) {
  const Params params = complete_params(make_app(app)->describe(), given);
  const SomeFiles inputs(files, make_app(app)->check(params, files));
  const std::unique_ptr<App> runner = make_app(app);
  AppResult result;
  MemoryFiles made;
  Plan plan;
  for (int round = 1;; ++round) {
    MemoryFiles written;
    plan = make_app(app)->plan({params, inputs, made, written, round, plan.state, pool});
    take_over(made, written);
    for (const auto& [name, value] : plan.figures) result.figures[name] = value;
    result.warnings.insert(result.warnings.end(), plan.warnings.begin(), plan.warnings.end());
    for (const Plan::Output& output : plan.outputs) {
      std::string& bytes = result.outputs[output.name] = "";
      for (const std::string& part : output.parts) bytes += read_whole(*made.open(part));
    }
    if (plan.packs.empty()) return result;

    result.packs.push_back(plan.packs.size());
    MemoryFiles next = copy_of(made, plan.keep);
    const auto start = std::chrono::steady_clock::now();
    for (const Plan::Pack& pack : plan.packs)
      runner->compute({params, pack.instructions, inputs, SomeFiles(made, pack.files), next, device});
    result.in_packs += std::chrono::steady_clock::now() - start;
    made = std::move(next);
  }
}

}  // namespace traygrid
