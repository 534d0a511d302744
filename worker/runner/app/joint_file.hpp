// A file on a local disk in which several packs, perhaps of several processes, each write their own range.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace traygrid::runner {

// Makes the file if need be, and never shortens it. Throws `unavailable`, as when the disk is full.
void write_into(const std::filesystem::path& path, std::uint64_t offset, std::span<const std::byte> bytes,
                int threads);

}  // namespace traygrid::runner
