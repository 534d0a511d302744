#pragma once

#include "kernels/apps/md/fields/stages.hpp"
#include "kernels/kit/rounds.hpp"

namespace traygrid::md::fields {

// Throws bad_input if the field is too large.
void check_field_size(const Field& field);
// The output is called `name`, with the extension of --format.
tg::Next plan_field(tg::Plan& plan, const Field& field, const std::string& name);

// These steps of `plan_field` also serve the apps that have stages of their own.

// Says what a pack needs to read and place its frames.
std::uint64_t input_memory_bytes(const Field& field);
Layout cut_field(const Field& field, const GridFile& file, const tg::Plan& plan, double seconds_a_frame);
// Cuts the field for `SumSlab`, and tells the plan what those packs need.
Layout lay_out_sums(tg::Plan& plan, const Field& field, const GridFile& file);
std::vector<Frames> share_frames(tg::Plan& plan, const Field& field, const std::vector<tg::Span>& spans);
std::vector<Frames> share_parts(tg::Plan& plan, const Field& field, const Layout& layout);

struct SlabFiles {
  std::string piece;
  std::string summary;
};

// The stage's result is a `WrittenSlab`.
template <typename Write>
std::vector<SlabFiles> files_of(const Layout& layout, const tg::Results<Write>& slabs) {
  using Slab = typename Write::Result;
  std::vector<SlabFiles> files;
  files.reserve(layout.slabs);
  for (int slab = 0; slab < layout.slabs; ++slab) {
    files.push_back(
        {layout.file.is_text() ? slabs.at(slab, &Slab::text).file : slabs.at(slab, &Slab::floats).file,
         slabs.at(slab, &Slab::summary).file});
  }
  return files;
}

// Writes the grid's file and its preview, and reports its extremes.
void publish_grid(tg::Plan& plan, const std::string& name, const Layout& layout, const Legend& legend,
                  const std::vector<SlabFiles>& slabs);

// An app derives from this. Its description has `grid_options` and `format_option`, and it has
// `static Field read(const Params&, const Files& inputs)`.
template <typename App>
struct FieldApp {
  static std::vector<std::string> check(const tg::Step& step) {
    const Field field = App::read(step.params(), step.inputs());
    check_field_size(field);
    return field.files;
  }

  static tg::Next begin(tg::Plan& plan) {
    return plan_field(plan, App::read(plan.params(), plan.inputs()), App::describe().name.c_str());
  }
};

}  // namespace traygrid::md::fields
