// On Windows, packs keep the worker's account, and files inherit their folder's access list.
#include "worker/sandbox/account.hpp"

namespace traygrid::sandbox {

bool packs_change_account() { return false; }

bool is_closed_to_packs(const std::filesystem::path& /*folder*/, bool /*for_writing*/) { return false; }

std::filesystem::path make_reachable_folder(const std::filesystem::path& data) { return data; }

void create_files_like(const std::filesystem::path& /*folder*/) {}

}  // namespace traygrid::sandbox
