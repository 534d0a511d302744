#include "common/os/storable.hpp"

namespace traygrid {

void check_storable(std::span<const File> files) {
  for (const File& file : files) check_file_name(file.name);
}

}  // namespace traygrid
