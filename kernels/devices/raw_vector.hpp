// Large arrays whose pages are first touched by the threads that fill them. A std::vector has one thread zero
// them all, which takes longer than sixteen take to compute their values.
#pragma once

#include <memory>
#include <type_traits>
#include <vector>

namespace traygrid {

template <typename Value>
struct RawAllocator : std::allocator<Value> {
  static_assert(std::is_trivially_copyable_v<Value>);

  // Only for a new element that is given no value.
  void construct(Value* /*place*/) const {}
};

// What `resize` adds is undefined.
template <typename Value>
using RawVector = std::vector<Value, RawAllocator<Value>>;

}  // namespace traygrid
