#include "common/base/program_folder.hpp"

namespace traygrid {

std::filesystem::path program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace traygrid
