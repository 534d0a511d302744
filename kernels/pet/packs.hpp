// What a plan asks of a pack, and the files in which they answer each other.
#pragma once

#include <fmt/core.h>

#include "kernels/pet/reconstruction.hpp"

namespace traygrid::pet {

// Every pack gets "setup" and "crystals", and "attenuation" if there is a map. Its own files are named by
// `of_part`.
struct Task {
  enum class Kind {
    sensitivity,  // Makes its part of "sensitivity".
    // From "image" and "sensitivity", makes a later "image", and the "tallies" of those on the way.
    iterate,
    // From "image", makes its shard's "counts" for the step, and two "tallies": of the step's subset, and at
    // the start of an iteration of all. After the last step there are no counts.
    step,
  };

  Kind kind = Kind::sensitivity;
  int part = 0;
  int parts = 1;
  int steps_done = 0;
  int iterations = 0;  // For `iterate`.

  Params instructions() const {
    const auto number = [](int value) { return static_cast<double>(value); };
    return {{"kind", number(static_cast<int>(kind))},
            {"part", number(part)},
            {"parts", number(parts)},
            {"steps_done", number(steps_done)},
            {"iterations", number(iterations)}};
  }

  static Task of(const Params& instructions) {
    const auto number = [&](std::string_view name) {
      return static_cast<int>(*find_param<double>(instructions, name));
    };
    return {static_cast<Kind>(number("kind")), number("part"), number("parts"), number("steps_done"),
            number("iterations")};
  }

  Records records(const Setup& setup) const { return Records{0, setup.events.records}.part(part, parts); }
};

inline std::string of_part(std::string_view name, int part) { return fmt::format("{}-{}", name, part); }

Plan plan_mlem(const PlanContext& context);

}  // namespace traygrid::pet
