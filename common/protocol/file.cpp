#include "common/protocol/file.hpp"

#include <algorithm>
#include <set>

#include "common/base/error.hpp"
#include "common/crypto/base64.hpp"
#include "common/crypto/sha256.hpp"
#include "common/protocol/json_writer.hpp"

namespace traygrid {
namespace {

constexpr std::size_t max_name_bytes = 2048;
constexpr std::size_t max_component_bytes = 255;

}  // namespace

Part inline_part(std::string_view bytes) { return {.size = bytes.size(), .data = to_base64(bytes)}; }

std::uint64_t size_of(std::span<const Part> parts) {
  std::uint64_t size = 0;
  for (const Part& part : parts) size += part.size;
  return size;
}

std::vector<Part> blobs_of(std::span<const File> files) {
  std::vector<Part> blobs;
  for (const File& file : files) {
    if (file.path.empty()) std::ranges::copy_if(file.parts, std::back_inserter(blobs), &Part::is_blob);
  }
  return blobs;
}

void check_file_name(std::string_view name) {
  if (name.size() > max_name_bytes) throw bad_input("a file name is longer than {} bytes", max_name_bytes);
  if (!json::can_carry(name)) throw bad_input("the file name '{}' is not valid UTF-8: rename the file", name);
  if (std::ranges::any_of(name, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; })) {
    throw bad_input("the file name '{}' has a control character in it: rename the file", name);
  }
  for (std::size_t start = 0; start == 0 || start < name.size();) {
    const std::string_view component = name.substr(start, name.find('/', start) - start);
    if (component.empty() || component == "." || component == ".." ||
        component.size() > max_component_bytes) {
      throw bad_input("the file name '{}' must be a plain relative path, without '..'", name);
    }
    start += component.size() + 1;
  }
}

void check_parts(std::span<const Part> parts) {
  for (const Part& part : parts) {
    if (part.is_blob() && (!is_sha256(part.sha256) || part.size > max_blob_bytes || !part.data.empty())) {
      throw bad_input(
          "a blob needs a sha256 of 64 lower-case hexadecimal digits, a size up to 64 MiB, and no data");
    }
    if (!part.is_blob() && from_base64(part.data).size() != part.size) {
      throw bad_input("an inline part's size, {}, is not that of its data", part.size);
    }
  }
}

void check_files(std::span<const File> files) {
  std::set<std::string_view> names;
  for (const File& file : files) {
    check_file_name(file.name);
    const bool only_sized = !file.path.empty() && file.parts.size() == 1 && !file.parts.front().is_blob();
    if (!only_sized) check_parts(file.parts);
    if (!names.insert(file.name).second) throw bad_input("two files are named '{}'", file.name);
  }
  for (const std::string_view name : names) {
    for (auto slash = name.find('/'); slash != std::string_view::npos; slash = name.find('/', slash + 1)) {
      if (names.contains(name.substr(0, slash)))
        throw bad_input("'{}' is both a file and a folder", name.substr(0, slash));
    }
  }
}

}  // namespace traygrid
