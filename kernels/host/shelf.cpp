#include "kernels/host/shelf.hpp"

#include <fstream>

#include "common/base/error.hpp"
#include "kernels/host/local_files.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

class Bytes final : public Source {
 public:
  explicit Bytes(std::shared_ptr<const std::string> bytes) : bytes_(std::move(bytes)) {}
  std::uint64_t size() const override { return bytes_->size(); }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    if (offset + bytes.size() > size()) throw std::logic_error("a read passes the end of its file");
    bytes_->copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), offset);
  }

 private:
  std::shared_ptr<const std::string> bytes_;
};

}  // namespace

std::string Shelf::normal(const std::string& name) {
  return fs::path(name).lexically_normal().generic_string();
}

std::vector<std::string> Shelf::names() const {
  const auto names = std::views::keys(files_);
  return {names.begin(), names.end()};
}

void Shelf::add(const std::string& name, Opener open) { files_[normal(name)] = std::move(open); }

void Shelf::add_all(const Shelf& other) {
  for (const auto& [name, open] : other.files_) files_[name] = open;
}

Shelf Shelf::only(const std::vector<std::string>& names) const {
  Shelf some;
  for (const std::string& name : names) some.add(name, opener_of(name));
  return some;
}

std::vector<std::string> Shelf::list(const std::string& folder) const {
  std::vector<std::string> inside = names();
  std::erase_if(inside, [wanted = normal(folder)](const std::string& name) {
    return fs::path(name).parent_path() != wanted;
  });
  return inside;
}

void Shelf::append(const std::string& name, std::span<const std::byte> bytes) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (folder_.empty()) {
    std::shared_ptr<std::string>& stored = in_memory_[normal(name)];
    if (!stored)
      add(name, [file = stored = std::make_shared<std::string>()] { return std::make_unique<Bytes>(file); });
    stored->append(text);
    return;
  }
  const fs::path path = folder_ / normal(name);
  if (!is_file(name)) {
    if (name.empty() || fs::path(name).has_root_path() || *fs::path(normal(name)).begin() == "..")
      throw bad_input("'{}' cannot name a file: give a relative path, without '..'", name);
    fs::create_directories(path.parent_path());
    add(name, [path] { return open_local_file(path); });
  }
  if (!std::ofstream(path, std::ios::binary | std::ios::app).write(text.data(), std::ssize(text)).flush())
    throw unavailable("cannot write {} in {}: is the disk full?", name, folder_.string());
}

const Shelf::Opener& Shelf::opener_of(const std::string& name) const {
  if (!is_file(name)) throw bad_input("{} is not among the files that this step has", name);
  return files_.at(normal(name));
}

}  // namespace traygrid
