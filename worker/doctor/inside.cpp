#include "worker/doctor/inside.hpp"

#include "common/base/error.hpp"
#include "common/crypto/random.hpp"
#include "common/os/disk.hpp"
#include "common/os/entries.hpp"
#include "common/protocol/execution.hpp"
#include "worker/doctor/system.hpp"

namespace traygrid::doctor {
namespace {

namespace fs = std::filesystem;

void use_temporary_folders(const runner::Setup& setup) {
  std::vector<fs::path> folders{setup.scratch_folder, fs::temp_directory_path()};
  if (execution_of(setup.job).starts_programs)
    std::ranges::copy(fixed_temporary_folders(), std::back_inserter(folders));
  for (const fs::path& folder : folders) {
    const fs::path file = folder / ("traygrid-trial-" + random_token().substr(0, 8));
    write_file(file, "trial");
    read_file(file);
    remove_entry(file);
  }
}

void list_shares(const runner::Setup& setup) {
  for (const std::string& share : setup.shares) {
    std::error_code error;
    if (fs::is_regular_file(share, error)) continue;
    const fs::directory_iterator entries(share, error);
    if (error) throw unavailable("cannot list {}: {}", share, error.message());
  }
}

void change_mode(const fs::path& file) { fs::permissions(file, fs::perms::owner_all); }

Actions actions_for(const runner::Setup& setup, const Decoys& decoys) {
  Actions actions = system_actions(setup, decoys);
  actions[Check::read_files] = [&] { read_file(decoys.file); };
  actions[Check::write_files] = [&] { write_file(decoys.file, "changed"); };
  actions[Check::change_modes] = [&] { change_mode(decoys.file); };
  actions[Check::read_credential] = [&] { read_file(decoys.credential); };
  actions[Check::network] = [&] { connect_to(decoys.port); };
  actions[Check::loopback] = [] { connect_to(listen_on_loopback().port); };
  if (!execution_of(setup.job).starts_programs)
    std::erase_if(actions, [](const auto& each) { return !is_promise(each.first); });
  actions[Check::temporary_folders] = [&] { use_temporary_folders(setup); };
  if (!setup.shares.empty()) actions[Check::shares] = [&] { list_shares(setup); };
  return actions;
}

}  // namespace

std::vector<Finding> try_from_inside(const runner::Setup& setup, const Decoys& decoys) {
  std::vector<Finding> findings;
  for (const auto& [check, action] : actions_for(setup, decoys)) {
    Finding& finding = findings.emplace_back(Finding{.check = check});
    try {
      action();
    } catch (const std::runtime_error& error) {
      finding.obstacle = error.what();
    }
  }
  return findings;
}

}  // namespace traygrid::doctor
