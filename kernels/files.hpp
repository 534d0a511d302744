// How apps read and write. An app cannot tell whether a file is on the local disk or a list of blobs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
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
  virtual void destine(const std::string& /*name*/, const std::string& /*whole*/, std::uint64_t /*offset*/) {}
};

}  // namespace traygrid
