#pragma once

#include "kernels/apps/md/fields/field.hpp"
#include "kernels/kit/plan.hpp"

namespace traygrid::md::fields {

// Throws bad_input if the field is too large.
void check_field_size(const Field& field);
// The output is called `name`, with the extension of --format.
tg::Next plan_field(tg::Plan& plan, const Field& field, const std::string& name);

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
