// How apps read and write. An app cannot tell whether a file is on the local disk or a list of blobs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <vector>

namespace traygrid {

class Source {
 public:
  virtual ~Source() = default;
  virtual std::uint64_t size() const = 0;
  // Fills `bytes` from `offset`, or throws an Error that names the file. Several threads may read at once.
  virtual void read(std::uint64_t offset, std::span<std::byte> bytes) const = 0;
};

// Names are UTF-8, with '/' between folders; "a/../b" and "./b" both mean "b". Safe to share between threads.
class Files {
 public:
  virtual ~Files() = default;
  virtual bool is_file(const std::string& name) const = 0;
  virtual bool is_folder(const std::string& name) const = 0;
  // The files directly in `folder`, as names that `open` takes, in no particular order.
  virtual std::vector<std::string> list(const std::string& folder) const = 0;
  // Throws bad_input if there is no such file.
  virtual std::unique_ptr<Source> open(const std::string& name) const = 0;

  // The path by which the job's submitter knows `name`, and the folder that they were in. Both are absolute,
  // and serve as names too. Where that is unknown, they are `name` itself and "".
  virtual std::string full_name(const std::string& name) const { return name; }
  virtual std::string working_folder() const { return {}; }
};

// Where a pack or a plan step writes. Files are written front to back, and complete when the step returns.
class Outputs {
 public:
  virtual ~Outputs() = default;
  // Adds `bytes` to the end of the file `name`, which the first call creates.
  virtual void append(const std::string& name, std::span<const std::byte> bytes) = 0;
  // Promises, before its first byte, that no step will read the file `name`, and that it will be the part
  // from `offset` on of one output, which all its parts call `whole`. It may then be written straight there.
  virtual void place_in_output(const std::string& /*name*/, const std::string& /*whole*/,
                               std::uint64_t /*offset*/) {}
  // Hints that later packs will place files in the bytes from `first` to `end` of the output `whole`. If that
  // lies in memory, its pages may be made now, so that those packs end sooner.
  virtual void reserve_output(const std::string& /*whole*/, std::uint64_t /*first*/, std::uint64_t /*end*/) {}
};

// A stretch of one file.
struct FileExtent {
  std::string file;
  std::uint64_t offset = 0;
  std::uint64_t size = UINT64_MAX;  // It may pass the file's end.

  auto operator<=>(const FileExtent&) const = default;
};

template <std::ranges::contiguous_range Values>
void write_values(Outputs& outputs, const std::string& name, const Values& values) {
  static_assert(std::is_trivially_copyable_v<std::ranges::range_value_t<Values>>);
  outputs.append(name, std::as_bytes(std::span(values)));
}

inline bool have_equal_bytes(const Source& one, const Source& other) {
  constexpr std::uint64_t piece_bytes = 1 << 20;
  if (one.size() != other.size()) return false;
  for (std::uint64_t offset = 0; offset < one.size(); offset += piece_bytes) {
    std::vector<std::byte> ours(std::min(piece_bytes, one.size() - offset));
    std::vector<std::byte> theirs(ours.size());
    one.read(offset, ours);
    other.read(offset, theirs);
    if (ours != theirs) return false;
  }
  return true;
}

// Reads `most` bytes from `offset` on, or those up to the file's end.
inline std::string read_bytes(const Source& source, std::uint64_t offset, std::uint64_t most) {
  std::string bytes(std::min(most, source.size() - offset), '\0');
  source.read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

// Reads the whole file.
template <typename Value>
std::vector<Value> read_values(const Source& source) {
  std::vector<Value> values(source.size() / sizeof(Value));
  source.read(0, std::as_writable_bytes(std::span(values)));
  return values;
}

}  // namespace traygrid
