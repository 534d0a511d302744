#include "kernels/formats/hdf5_driver.hpp"

#include <algorithm>
#include <compare>
#include <filesystem>
#include <limits>
#include <tuple>

namespace traygrid {
namespace {

constexpr std::string_view made_up_root = "/<traygrid>/";
constexpr herr_t succeeded = 0;
constexpr herr_t failed = -1;

// The library copies these bytes from one property list to the next.
struct Settings {
  Hdf5Storage* storage;
};

struct OpenFile : H5FD_t {
  Settings settings;
  std::string name;
  std::unique_ptr<Source> source;  // Null while writing.
  haddr_t allocated_end = 0;

  std::uint64_t size() const { return source ? source->size() : settings.storage->written.size(); }
};

OpenFile& self(H5FD_t* file) { return *static_cast<OpenFile*>(file); }
const OpenFile& self(const H5FD_t* file) { return *static_cast<const OpenFile*>(file); }

template <typename Work>
herr_t guarded(Hdf5Storage& storage, Work work) {
  try {
    work();
    return succeeded;
  } catch (...) {
    storage.failure = std::current_exception();
    return failed;
  }
}

H5FD_t* open_file(const char* hdf5_name, unsigned /*flags*/, hid_t access, haddr_t /*max_address*/) {
  const Settings settings = *static_cast<const Settings*>(H5Pget_driver_info(access));
  Hdf5Storage& storage = *settings.storage;
  // The library's last resort is the working folder, which a worker does not share with the user.
  if (hdf5_name[0] != '/') return nullptr;
  std::unique_ptr<OpenFile> file;
  guarded(storage, [&] {
    const std::string name = from_hdf5_name(hdf5_name);
    std::unique_ptr<Source> source;
    if (storage.files != nullptr) {
      if (!storage.files->is_file(name)) {
        storage.last_absent = name;
        return;
      }
      source = storage.files->open(name);
      storage.opened.insert(name);
    }
    file = std::make_unique<OpenFile>(OpenFile{{}, settings, name, std::move(source)});
  });
  return file.release();
}

herr_t close_file(H5FD_t* file) {
  delete &self(file);
  return succeeded;
}

int compare_files(const H5FD_t* one, const H5FD_t* other) {
  const auto identity = [](const OpenFile& file) { return std::tie(file.settings.storage, file.name); };
  const auto order = identity(self(one)) <=> identity(self(other));
  return static_cast<int>(std::is_gt(order)) - static_cast<int>(std::is_lt(order));
}

// Bytes past the end read as zero, as with the library's own drivers. It checks for truncation on opening.
herr_t read_file(H5FD_t* opened, H5FD_mem_t /*type*/, hid_t /*transfer*/, haddr_t offset, size_t size,
                 void* buffer) {
  const OpenFile& file = self(opened);
  const std::span bytes(static_cast<std::byte*>(buffer), size);
  const std::size_t present = offset < file.size() ? std::min<std::uint64_t>(size, file.size() - offset) : 0;
  std::ranges::fill(bytes.subspan(present), std::byte{0});
  if (present == 0) return succeeded;
  Hdf5Storage& storage = *file.settings.storage;
  if (file.source) return guarded(storage, [&] { file.source->read(offset, bytes.first(present)); });
  std::copy_n(storage.written.data() + offset, present, bytes.data());
  return succeeded;
}

herr_t write_file(H5FD_t* file, H5FD_mem_t /*type*/, hid_t /*transfer*/, haddr_t offset, size_t size,
                  const void* buffer) {
  Hdf5Storage& storage = *self(file).settings.storage;
  if (self(file).source) return failed;
  return guarded(storage, [&] {
    storage.written.resize(std::max<std::size_t>(storage.written.size(), offset + size));
    std::copy_n(static_cast<const std::byte*>(buffer), size, storage.written.data() + offset);
  });
}

void* copy_settings(H5FD_t* file) {
  void* copy = H5allocate_memory(sizeof(Settings), false);
  if (copy != nullptr) *static_cast<Settings*>(copy) = self(file).settings;
  return copy;
}

hid_t register_driver() {
  H5FD_class_t driver{};
  driver.name = "traygrid";
  driver.maxaddr = std::numeric_limits<std::int64_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.fapl_size = sizeof(Settings);
  driver.fapl_get = copy_settings;
  driver.open = open_file;
  driver.close = close_file;
  driver.cmp = compare_files;
  driver.query = [](const H5FD_t*, unsigned long* features) {
    *features = H5FD_FEAT_SUPPORTS_SWMR_IO;
    return succeeded;
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return self(file).allocated_end; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    self(file).allocated_end = end;
    return succeeded;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t { return self(file).size(); };
  driver.read = read_file;
  driver.write = write_file;
  return H5FDregister(&driver);
}

}  // namespace

Hdf5Id hdf5_access(Hdf5Storage& storage) {
  const auto lock = lock_hdf5();
  static const hid_t driver = register_driver();
  Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS));
  const Settings settings{&storage};
  H5Pset_driver(access.get(), driver, &settings);
  return access;
}

std::string to_hdf5_name(const std::string& name) { return std::string(made_up_root) + name; }

// The library joins a linked file's name to its folder with the system's own separator.
std::string from_hdf5_name(const std::string& name) {
  std::string slashed = name;
  std::ranges::replace(slashed, static_cast<char>(std::filesystem::path::preferred_separator), '/');
  return slashed.starts_with(made_up_root) ? slashed.substr(made_up_root.size()) : slashed;
}

}  // namespace traygrid
