// What a runner may see and do. The agent decides it, and the runner imposes it on itself.
#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace traygrid::sandbox {

enum class Method { off, namespaces, landlock, token };
BOOST_DESCRIBE_ENUM(Method, off, namespaces, landlock, token)

// All paths are absolute, and those that do not exist are passed over. The system's folders need no mention.
struct Policy {
  Method method = Method::off;
  std::string folder;  // The sandbox's own, for what it keeps on disk. Packs cannot change it.
  std::string blob_folder;
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  std::vector<std::string> hidden;         // Even where they lie within the above.
  std::vector<std::string> private_files;  // Those in the system's folders. They are hidden unless shared.
  bool network = false;
  bool gpus = false;
  bool runs_programs = false;  // If so, they must be kept out of the runner's memory.
  bool keeps_account = false;  // Even if that is root, because it is to read the caller's own files.

  bool operator==(const Policy&) const = default;

  // Names the blobs that may be read, one to a line. The agent adds to it as packs arrive.
  std::filesystem::path blob_list() const { return std::filesystem::path(folder) / "blobs"; }
  // Where packs run, and where the runner puts their results.
  std::filesystem::path scratch_folder() const { return std::filesystem::path(folder) / "pack"; }
  std::filesystem::path temporary_folder() const { return std::filesystem::path(folder) / "tmp"; }
};
BOOST_DESCRIBE_STRUCT(Policy, (),
                      (method, folder, blob_folder, readable, writable, hidden, private_files, network, gpus,
                       runs_programs, keeps_account))

}  // namespace traygrid::sandbox
