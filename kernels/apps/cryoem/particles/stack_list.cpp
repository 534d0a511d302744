#include "kernels/apps/cryoem/particles/stack_list.hpp"

#include <cmath>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/mrc.hpp"
#include "kernels/formats/star.hpp"

namespace traygrid::cryoem {

StackFacts StackFacts::of(const Files& files, const std::string& name) {
  const MrcFile file = open_mrc(files, name);
  const Shape shape = file.stack->shape();
  if (shape.rows != shape.columns) {
    throw bad_input("{} holds images of {} x {} pixels: particles must be square", name, shape.columns,
                    shape.rows);
  }
  if (shape.rows < smallest_box || shape.rows > largest_box) {
    throw bad_input("{} has a box of {} pixels: extract or rescale the particles to one of {} to {}", name,
                    shape.rows, smallest_box, largest_box);
  }
  return {{name, file.header_bytes, file.image_bytes, shape.rows}, shape.images, file.pixel_angstroms};
}

StackList::Place StackList::locate(std::string_view image_name) {
  const ImageName name = ImageName::of(image_name);
  auto known = by_path_.find(name.path);
  if (known == by_path_.end()) known = by_path_.emplace(name.path, add(std::string(name.path))).first;
  const int images = stacks_[known->second].images;
  if (name.number.empty() && images > 1) {
    throw bad_input(
        "{0} holds {1} images or sections: name one image, as in 1@{0}; maps, subtomograms and "
        "tilt series cannot be listed here",
        name.path, images);
  }
  const double number = name.number.empty() ? 1 : star_number(name.number).value_or(HUGE_VAL);
  if (number < 1) throw bad_input("{} names image 0, but images count from 1", excerpt(image_name));
  if (number > images) throw bad_input("stack {} has {} images, not {}", name.path, images, number);
  return {known->second, static_cast<int>(number) - 1};
}

int StackList::add(const std::string& path) {
  constexpr std::size_t quoted_bytes = 400;
  const std::optional<FoundStack> found = finder_.find(path);
  if (!found) {
    throw bad_input(
        "cannot find the stack '{}' beside the STAR file, from a folder above it, or from the "
        "working folder: run from the project's folder, and check that links lead somewhere",
        path.size() > quoted_bytes ? excerpt(path) : path);
  }
  const auto [entry, is_new] = by_identity_.try_emplace(
      found->identity, Known{static_cast<int>(stacks_.size()), path, found->has_moved});
  const Known& known = entry->second;
  if (!is_new && (known.has_moved || found->has_moved)) {
    throw bad_input("the stacks {} and {} cannot both be {}: put them where the STAR file says", known.path,
                    path, found->name);
  }
  if (is_new) stacks_.push_back(StackFacts::of(files_, found->name));
  return known.index;
}

}  // namespace traygrid::cryoem
