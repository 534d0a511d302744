#include "common/base/program_folder.hpp"
#include "common/os/api_windows.hpp"

namespace traygrid {

std::filesystem::path program_folder() { return own_program().parent_path(); }

}  // namespace traygrid
