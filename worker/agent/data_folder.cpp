#include "worker/agent/data_folder.hpp"

#include "common/log.hpp"
#include "worker/agent/stored_files.hpp"

namespace traygrid::agent {
namespace {

std::unique_ptr<DiskFile> lock(const std::filesystem::path& folder) {
  return std::make_unique<DiskFile>(lock_data_folder(folder, "worker"));
}

}  // namespace

DataFolder::DataFolder(std::filesystem::path folder) : folder_(std::move(folder)), lock_(lock(folder_)) {}

void DataFolder::restore(const Identity* identity) {
  try {
    if (!std::filesystem::exists(lock_->path())) lock_ = lock(folder_);
    if (identity != nullptr && !is_saved(folder_, *identity)) save_identity(folder_, *identity);
    for (const char* name : {"outbox", "scratch"}) restore_folder(folder_ / name);
    last_complaint_.clear();
  } catch (const std::runtime_error& error) {
    if (std::exchange(last_complaint_, error.what()) != error.what())
      log::warn("cannot bring the worker's own files up to date: {}", error.what());
  }
}

}  // namespace traygrid::agent
