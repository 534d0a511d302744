// Files and outputs in memory, in place of a worker's blobs.
#pragma once

#include <filesystem>
#include <map>

#include "common/base/error.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid {

template <typename Values>
std::string bytes_of(const Values& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::string read_whole(const Source& source) {
  std::string bytes(source.size(), '\0');
  source.read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

class MemoryFiles final : public Files, public Outputs {
 public:
  // The bytes of a file, which this creates if need be.
  std::string& operator[](const std::string& name) { return files_[normal(name)]; }
  void erase(const std::string& name) { files_.erase(normal(name)); }

  std::vector<std::string> names() const {
    std::vector<std::string> names;
    names.reserve(files_.size());
    for (const auto& [name, bytes] : files_) names.push_back(name);
    return names;
  }

  bool is_file(const std::string& name) const override { return files_.contains(normal(name)); }
  bool is_folder(const std::string& name) const override { return !list(name).empty(); }

  std::vector<std::string> list(const std::string& folder) const override {
    std::vector<std::string> names;
    for (const auto& [name, bytes] : files_) {
      if (std::filesystem::path(name).parent_path() == normal(folder)) names.push_back(name);
    }
    return names;
  }

  std::unique_ptr<Source> open(const std::string& name) const override {
    if (!is_file(name)) throw bad_input("there is no file {}", name);
    return std::make_unique<Bytes>(files_.at(normal(name)));
  }

  void append(const std::string& name, std::span<const std::byte> bytes) override {
    (*this)[name] += bytes_of(bytes);
  }

 private:
  class Bytes final : public Source {
   public:
    explicit Bytes(std::string_view bytes) : bytes_(bytes) {}
    std::uint64_t size() const override { return bytes_.size(); }
    void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
      if (offset + bytes.size() > size()) throw std::logic_error("a read passes the end of its file");
      bytes_.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), offset);
    }

   private:
    std::string_view bytes_;
  };

  static std::string normal(const std::string& name) {
    return std::filesystem::path(name).lexically_normal().generic_string();
  }

  std::map<std::string, std::string> files_;
};

}  // namespace traygrid
