// A file in which several packs, perhaps on several machines, each write their own range.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace traygrid::runner {

// Says whether the file system under this path is known to keep each machine's bytes. Some send a whole file
// back to their server when it is closed.
bool keeps_joint_writes(const std::filesystem::path& path);
// Says whether the file system under this path is memory, which several threads fill faster than one.
bool lies_in_memory(const std::filesystem::path& path);
// Makes the file if need be. It is false where this account may not write to it.
bool can_write_into(const std::filesystem::path& path);
// Returns once this machine's writes are on the disk.
void sync_joint_file(const std::filesystem::path& path);

// If the file lies in memory, makes the pages of this range, as far as there is room. No byte of it changes.
void make_pages(const std::filesystem::path& path, std::uint64_t first, std::uint64_t end, int threads);

// It never shortens the file. Throws `unavailable`, as when the disk is full.
void write_into(const std::filesystem::path& path, std::uint64_t offset, std::span<const std::byte> bytes,
                int threads);

}  // namespace traygrid::runner
