#include "common/base/error.hpp"
#include "common/os/api_windows.hpp"
#include "worker/runner/app/joint_file.hpp"

namespace traygrid::runner {
namespace {

Handle open_joint_file(const std::filesystem::path& path, DWORD creation = OPEN_EXISTING) {
  return Handle(::CreateFileW(path.c_str(), GENERIC_WRITE,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, creation,
                              FILE_ATTRIBUTE_NORMAL, nullptr));
}

}  // namespace

bool keeps_joint_writes(const std::filesystem::path& path) {
  return ::GetDriveTypeW(path.root_path().c_str()) == DRIVE_FIXED;
}

bool lies_in_memory(const std::filesystem::path& /*path*/) { return false; }

bool can_write_into(const std::filesystem::path& path) {
  return static_cast<bool>(open_joint_file(path, OPEN_ALWAYS));
}

void sync_joint_file(const std::filesystem::path& path) {
  const Handle file = open_joint_file(path);
  if (file && ::FlushFileBuffers(file.get()) != 0) return;
  const std::string reason = error_text();
  throw unavailable("cannot write {}: {}", path.string(), reason);
}

void make_pages(const std::filesystem::path& /*path*/, std::uint64_t /*first*/, std::uint64_t /*end*/,
                int /*threads*/) {}

void write_into(const std::filesystem::path& path, std::uint64_t offset, std::span<const std::byte> bytes,
                int /*threads*/) {
  const Handle file = open_joint_file(path);
  for (DWORD count = 0; !file || !bytes.empty(); bytes = bytes.subspan(count), offset += count) {
    OVERLAPPED place = at_offset(offset);
    if (file && ::WriteFile(file.get(), bytes.data(), one_transfer(bytes.size()), &count, &place) != 0)
      continue;
    const std::string reason = error_text();
    throw unavailable("cannot write {}: {}", path.string(), reason);
  }
}

}  // namespace traygrid::runner
