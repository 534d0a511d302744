#pragma once

#include <span>

namespace traygrid::fbp {

// integrals = -ln((measured - dark) / beam), or NaN where that has no usable value. All are equally long, and
// `beam` may be `integrals` itself.
void to_line_integrals(const float* measured, const float* dark, const float* beam,
                       std::span<float> integrals);

}  // namespace traygrid::fbp
