// A file on the grid is a list of parts, each a blob or a few bytes that travel inside the message.
#pragma once

#include <boost/describe/class.hpp>

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace traygrid {

inline constexpr std::size_t max_blob_bytes = 64 << 20;
// Where our own programs cut files. Each transfer holds one blob in memory.
inline constexpr std::size_t blob_bytes = 16 << 20;

struct Part {
  static constexpr bool sparse = true;

  std::string sha256;  // Empty for an inline part.
  std::uint64_t size = 0;
  std::string data;  // An inline part's bytes, in base64.

  bool is_blob() const { return !sha256.empty(); }
};
BOOST_DESCRIBE_STRUCT(Part, (), (sha256, size, data))

struct File {
  static constexpr bool sparse = true;

  std::string name;  // Relative, with '/' between folders. An empty folder has '/' at its end, and no parts.
  std::vector<Part> parts;
  bool executable = false;
  // If set, workers read the file in place from here, and `parts` only records what it held, or how much.
  std::string path;
  std::int64_t modified_at = 0;  // Of a file in place, in seconds since 1970; 0 if unknown.
  // The modification time that a copy of the file is given, in microseconds since 1970; 0 if unknown.
  std::int64_t modified_us = 0;

  bool is_folder() const { return name.ends_with('/'); }
};
BOOST_DESCRIBE_STRUCT(File, (), (name, parts, executable, path, modified_at, modified_us))

// A folder that several machines see under the same absolute path.
struct Share {
  std::string path;
  bool writable = false;

  // A share is typed as PATH or PATH:rw.
  static Share parse(const std::string& text) {
    const bool writable = text.ends_with(":rw");
    return {writable ? text.substr(0, text.rfind(':')) : text, writable};
  }
  std::string text() const { return writable ? path + ":rw" : path; }
  bool operator==(const Share&) const = default;
};
BOOST_DESCRIBE_STRUCT(Share, (), (path, writable))

// Where a folder of blobs, the master's or a worker's, keeps one.
inline std::filesystem::path blob_path(const std::filesystem::path& folder, const std::string& sha256) {
  return folder / sha256.substr(0, 2) / sha256;
}

Part inline_part(std::string_view bytes);
std::uint64_t size_of(std::span<const Part> parts);

// The blobs that hold `files`, leaving out files that are read in place.
std::vector<Part> blobs_of(std::span<const File> files);

// Each throws bad_input. A name that passes cannot lead out of the folder that it is joined to, and files
// that pass can all stand in one folder.
void check_file_name(std::string_view name);
void check_parts(std::span<const Part> parts);
void check_files(std::span<const File> files);

}  // namespace traygrid
