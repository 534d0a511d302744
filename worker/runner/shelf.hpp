// Named files on this machine's disk, which stand in for the grid's while a plug-in is rehearsed.
#pragma once

#include <filesystem>

#include "kernels/app.hpp"

namespace traygrid::runner {

// Flat: it has no folders. Copies share the files.
class Shelf final : public Files, public Outputs {
 public:
  // What is appended goes to `folder`.
  explicit Shelf(std::filesystem::path folder = {}) : folder_(std::move(folder)) {}

  const std::map<std::string, std::filesystem::path>& paths() const { return paths_; }
  void add(const std::string& name, const std::filesystem::path& path) { paths_[name] = path; }
  // Throws bad_input if a name is not here.
  Shelf only(const std::vector<std::string>& names) const;
  // Reading anything else is refused, to the byte.
  Shelf limited_to(std::optional<std::vector<Plan::Extent>> reads) const;

  bool is_file(const std::string& name) const override { return paths_.contains(name); }
  bool is_folder(const std::string& /*name*/) const override { return false; }
  std::vector<std::string> list(const std::string& /*folder*/) const override { return {}; }
  std::unique_ptr<Source> open(const std::string& name) const override;
  void append(const std::string& name, std::span<const std::byte> bytes) override;

 private:
  const std::filesystem::path& path_of(const std::string& name) const;

  std::filesystem::path folder_;
  std::map<std::string, std::filesystem::path> paths_;
  std::optional<std::vector<Plan::Extent>> reads_;
};

}  // namespace traygrid::runner
