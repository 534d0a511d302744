#include <array>

#include "common/base/error.hpp"
#include "kernels/formats/envelope.hpp"
#include "kernels/formats/hdf5_driver.hpp"

namespace traygrid {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw unavailable("HDF5 cannot lay out the volume: {}", hdf5_complaint());
}

void add_attribute(const Hdf5Id& dataset, const std::string& name, hid_t type, const Hdf5Id& space,
                   const void* value) {
  const Hdf5Id attribute(
      H5Acreate2(dataset.get(), name.c_str(), type, space.get(), H5P_DEFAULT, H5P_DEFAULT));
  require(H5Awrite(attribute.get(), type, value) >= 0);
}

void add_facts(const Hdf5Id& dataset, const VolumeFacts& facts) {
  const Hdf5Id scalar(H5Screate(H5S_SCALAR));
  const hsize_t axes = 3;
  const Hdf5Id for_each_axis(H5Screate_simple(1, &axes, nullptr));
  add_attribute(dataset, "origin_voxels", H5T_NATIVE_INT, for_each_axis, facts.origin.data());
  if (facts.voxel_angstroms > 0) {
    const std::vector<double> sizes_um(axes, facts.voxel_um());
    add_attribute(dataset, "element_size_um", H5T_NATIVE_DOUBLE, for_each_axis, sizes_um.data());
  }
  for (const auto& [name, value] : facts.numbers())
    add_attribute(dataset, name, H5T_NATIVE_DOUBLE, scalar, &value);
  if (facts.notes.empty()) return;
  std::string notes;
  for (const std::string& note : facts.notes) notes += note + '\n';
  const Hdf5Id text(H5Tcopy(H5T_C_S1));
  H5Tset_size(text.get(), notes.size() + 1);
  add_attribute(dataset, "notes", text.get(), scalar, notes.c_str());
}

// Returns where the voxels start. Their space is allocated last, by writing the first of them, so that it
// ends the file.
haddr_t lay_out(Shape shape, const VolumeFacts& facts, Hdf5Storage& storage) {
  const Hdf5Id file(
      H5Fcreate(to_hdf5_name("volume").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, hdf5_access(storage).get()));
  require(static_cast<bool>(file));
  const Hdf5Id creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_alloc_time(creation.get(), H5D_ALLOC_TIME_LATE);
  H5Pset_fill_time(creation.get(), H5D_FILL_TIME_NEVER);
  H5Pset_obj_track_times(creation.get(), false);  // The same volume makes the same bytes.
  const std::array<hsize_t, 3> sizes{static_cast<hsize_t>(shape.images), static_cast<hsize_t>(shape.rows),
                                     static_cast<hsize_t>(shape.columns)};
  const Hdf5Id space(H5Screate_simple(sizes.size(), sizes.data(), nullptr));
  const hid_t type = facts.scale ? H5T_STD_U16LE : H5T_IEEE_F32LE;
  const Hdf5Id dataset(
      H5Dcreate2(file.get(), "volume", type, space.get(), H5P_DEFAULT, creation.get(), H5P_DEFAULT));
  require(static_cast<bool>(dataset));
  add_facts(dataset, facts);

  const std::array<hsize_t, 3> origin{};
  const Hdf5Id one_value(H5Screate(H5S_SCALAR));
  const float zero = 0;
  H5Sselect_elements(space.get(), H5S_SELECT_SET, 1, origin.data());
  require(H5Dwrite(dataset.get(), H5T_NATIVE_FLOAT, one_value.get(), space.get(), H5P_DEFAULT, &zero) >= 0);
  return H5Dget_offset(dataset.get());
}

}  // namespace

Envelope hdf5_envelope(Shape shape, const VolumeFacts& facts) {
  const auto lock = lock_hdf5();
  Hdf5Storage storage;
  const haddr_t voxels_offset = lay_out(shape, facts, storage);
  require(storage.written.size() == voxels_offset + facts.voxel_bytes());
  storage.written.resize(voxels_offset);
  return {.header = std::move(storage.written)};
}

}  // namespace traygrid
