#include "kernels/formats/tiff.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <optional>

#include "common/base/error.hpp"
#include "kernels/formats/tiff_page.hpp"

namespace traygrid {
namespace {

class TiffStack final : public ImageStack {
 public:
  TiffStack(const Files& files, std::vector<std::string> names) : files_(files), names_(std::move(names)) {
    assert(!names_.empty());
    for (std::size_t file = 0; file < names_.size(); ++file) add_file(file);
    shape_ = checked_shape(std::ssize(places_), shape_.rows, shape_.columns, names_.front());
  }

  Shape shape() const override { return shape_; }
  Block block() const override { return block_; }

  void read(Range images, Range rows, std::span<float> pixels) const override {
    const std::size_t count = static_cast<std::size_t>(rows.size()) * shape_.columns;
    std::optional<TiffHandle> file;
    for (int image = images.first; image < images.end; ++image) {
      const Place& place = places_[image];
      if (!file || file->name() != names_[place.file]) file.emplace(files_, names_[place.file]);
      if (TIFFCurrentDirOffset(file->get()) != place.directory) {
        file->require(TIFFSetSubDirectory(file->get(), place.directory) != 0);
      }
      const TiffPage page(*file);
      check_size(page.shape(), file->name());
      page.read(place.image_in_page, rows, pixels.subspan((image - images.first) * count, count));
    }
  }

 private:
  struct Place {
    std::size_t file;
    std::uint64_t directory;  // Its offset, which saves a walk through the pages before it.
    int image_in_page;
  };

  void add_file(std::size_t index) {
    const TiffHandle file(files_, names_[index]);
    add_page(index, file);
    while (TIFFLastDirectory(file.get()) == 0) {
      file.require(TIFFReadDirectory(file.get()) != 0);
      if ((file.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0) add_page(index, file);
    }
  }

  void add_page(std::size_t index, const TiffHandle& file) {
    const TiffPage page(file);
    if (places_.empty()) shape_ = page.shape();
    check_size(page.shape(), file.name());
    page.check_complete();
    block_.rows = std::max(block_.rows, page.rows_decoded_together());
    for (int image = 0; image < page.shape().images; ++image) {
      places_.push_back({index, TIFFCurrentDirOffset(file.get()), image});
    }
  }

  void check_size(Shape page, const std::string& name) const {
    if (page.rows == shape_.rows && page.columns == shape_.columns) return;
    throw bad_input("{} has an image of {} x {} pixels, but {} starts with {} x {}: all must be of one size",
                    name, page.columns, page.rows, names_.front(), shape_.columns, shape_.rows);
  }

  const Files& files_;
  std::vector<std::string> names_;
  std::vector<Place> places_;  // Of each image.
  Shape shape_;
  Block block_;
};

}  // namespace

bool looks_like_tiff(const Source& source) {
  using namespace std::string_view_literals;
  constexpr std::array marks{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv};
  return std::ranges::count(marks, read_bytes(source, 0, marks[0].size())) > 0;
}

std::shared_ptr<const ImageStack> open_tiffs(const Files& files, std::vector<std::string> names) {
  return std::make_shared<TiffStack>(files, std::move(names));
}

}  // namespace traygrid
