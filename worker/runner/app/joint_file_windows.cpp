#include "common/base/error.hpp"
#include "common/os/api_windows.hpp"
#include "worker/runner/app/joint_file.hpp"

namespace traygrid::runner {

void write_into(const std::filesystem::path& path, std::uint64_t offset, std::span<const std::byte> bytes,
                int /*threads*/) {
  const Handle file(::CreateFileW(path.c_str(), GENERIC_WRITE,
                                  FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                  OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr));
  for (DWORD count = 0; !file || !bytes.empty(); bytes = bytes.subspan(count), offset += count) {
    OVERLAPPED place = at_offset(offset);
    if (file && ::WriteFile(file.get(), bytes.data(), one_transfer(bytes.size()), &count, &place) != 0)
      continue;
    const std::string reason = error_text();
    throw unavailable("cannot write {}: {}", path.string(), reason);
  }
}

}  // namespace traygrid::runner
