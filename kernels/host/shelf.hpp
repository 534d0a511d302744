// Named files that stand in for the grid's while a job runs within one process.
#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "kernels/kit/files.hpp"

namespace traygrid {

// Copies share the files.
class Shelf final : public Files, public Outputs {
 public:
  using Opener = std::function<std::unique_ptr<Source>()>;

  // What is appended goes to files of its names in `folder`, or without one stays in memory.
  explicit Shelf(std::filesystem::path folder = {}) : folder_(std::move(folder)) {}

  std::vector<std::string> names() const;
  void add(const std::string& name, Opener open);
  // The other's files replace those of their names.
  void add_all(const Shelf& other);
  // Throws bad_input if a name is not here.
  Shelf only(const std::vector<std::string>& names) const;

  bool is_file(const std::string& name) const override { return files_.contains(normal(name)); }
  bool is_folder(const std::string& name) const override { return !list(name).empty(); }
  std::vector<std::string> list(const std::string& folder) const override;
  std::unique_ptr<Source> open(const std::string& name) const override { return opener_of(name)(); }
  void append(const std::string& name, std::span<const std::byte> bytes) override;

  // Gives the one name by which a file is known here.
  static std::string normal(const std::string& name);

 private:
  const Opener& opener_of(const std::string& name) const;

  std::filesystem::path folder_;
  std::map<std::string, Opener> files_;
  std::map<std::string, std::shared_ptr<std::string>> in_memory_;
};

}  // namespace traygrid
