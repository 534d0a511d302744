#include "worker/tray/icon.hpp"

#include <array>

namespace traygrid::tray {
namespace {

constexpr int tiles = 3;
constexpr std::uint8_t lit = 255;
constexpr std::uint8_t faint = 50;

struct Look {
  std::string_view pattern;
  std::array<std::uint8_t, 3> colour;
};

Look look_of(idle::State state) {
  switch (state) {
    case idle::State::computing: return {"#########", {46, 174, 82}};
    case idle::State::waiting: return {"......###", {58, 140, 230}};
    case idle::State::paused: return {"#.##.##.#", {235, 155, 20}};
    default: return {"#.#.#.#.#", {140, 140, 140}};
  }
}

}  // namespace

std::vector<std::uint8_t> draw_icon(idle::State state, int side) {
  const Look look = look_of(state);
  const int gap = std::max(1, side / 12);
  const int pitch = (side - gap) / tiles;
  const int margin = (side - tiles * pitch + gap) / 2;
  const auto is_on_tile = [&](int at) { return at >= 0 && at < tiles * pitch && at % pitch < pitch - gap; };

  std::vector<std::uint8_t> pixels;
  for (int y = -margin; y < side - margin; ++y) {
    for (int x = -margin; x < side - margin; ++x) {
      std::uint8_t alpha = 0;
      if (is_on_tile(x) && is_on_tile(y))
        alpha = look.pattern[y / pitch * tiles + x / pitch] == '#' ? lit : faint;
      pixels.insert(pixels.end(), {alpha, look.colour[0], look.colour[1], look.colour[2]});
    }
  }
  return pixels;
}

}  // namespace traygrid::tray
