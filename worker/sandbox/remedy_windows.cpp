#include "worker/sandbox/remedy.hpp"

namespace traygrid::sandbox {

std::string remedy_for_sandbox(const std::filesystem::path& /*data*/) {
  return "its owner follows the advice of: traygrid-worker doctor";
}

}  // namespace traygrid::sandbox
