#include "kernels/formats/hdf5_library.hpp"

#include <fmt/core.h>

namespace traygrid {

std::unique_lock<std::recursive_mutex> lock_hdf5() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // A setting of each thread.
  return lock;
}

std::string hdf5_complaint() {
  std::string complaint = "no reason given";
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &complaint);
  if (complaint.find("version") == std::string::npos) return complaint;
  return fmt::format(
      "{}; the file may be in a newer format than HDF5 {}.{} knows, so save it without libver='latest'",
      complaint, H5_VERS_MAJOR, H5_VERS_MINOR);
}

Hdf5Id::~Hdf5Id() {
  if (id_ < 0) return;
  const auto lock = lock_hdf5();
  H5Idec_ref(id_);
}

}  // namespace traygrid
