#include "worker/sandbox/remedy.hpp"

namespace traygrid::sandbox {

std::string remedy_for_sandbox(const std::filesystem::path& /*data*/) {
  return "put its data folder on NTFS, and see what 'traygrid-worker doctor' finds";
}

}  // namespace traygrid::sandbox
