// Validates a Sudoku of any order, and names the rows, columns and boxes that hold a value twice.
#include <bitset>

#include "board.hpp"

namespace sudoku {
namespace {

constexpr std::uint64_t max_file_bytes = 64 << 20;
constexpr int units_per_pack = 512;
constexpr const char* cells_file = "cells";
constexpr std::array unit_names{"row", "column", "box"};

int unit_count(int order) { return 3 * order * order; }
std::string repeats_file(int first_unit) { return "repeats-" + std::to_string(first_unit); }

// The lowest value that the unit holds twice, or 0.
int find_repeat(const std::vector<std::uint16_t>& cells, int order, int unit) {
  std::bitset<max_side + 1> seen;
  int lowest = 0;
  for (int place = 0; place < order * order; ++place) {
    const int value = cells[cell_of(order, unit, place)];
    if (value != 0 && seen[value] && (lowest == 0 || value < lowest)) lowest = value;
    seen.set(value);
  }
  return lowest;
}

void cut_into_packs(tg::Plan& plan) {
  const tg::File file = plan.input(plan.option("grid"));
  if (file.size() > max_file_bytes) throw tg::BadInput(file.name() + " is over 64 MiB, which no Sudoku is");
  const Board board = read_board(file.text(), file.name());
  plan.append(cells_file, board.cells);
  for (int first = 0; first < unit_count(board.order); first += units_per_pack)
    plan.add_pack().with("order", board.order).with("first", first).needing(cells_file).reading_no_input();
  plan.set_state(std::to_string(board.order));
  plan.report("cells", static_cast<double>(board.cells.size()));
  plan.report("blanks", static_cast<double>(std::ranges::count(board.cells, 0)));
}

void name_broken_units(tg::Plan& plan) {
  const int order = std::stoi(plan.state());
  const int side = order * order;
  std::string table = "unit,number,repeated\n";
  int broken = 0;
  for (int first = 0; first < unit_count(order); first += units_per_pack) {
    const std::vector<int> repeats = plan.made(repeats_file(first)).values<int>();
    for (int i = 0; i < std::ssize(repeats); ++i) {
      if (repeats[i] == 0) continue;
      const int unit = first + i;
      table += unit_names.at(unit / side) + (',' + std::to_string(unit % side + 1)) + ',' +
               std::to_string(repeats[i]) + '\n';
      ++broken;
    }
  }
  plan.write_output("broken.csv", table);
  plan.report("broken", broken);
  if (broken > 0) plan.warn("the grid breaks the rules: broken.csv names the rows, columns and boxes");
}

struct Validator {
  static tg::Description describe() {
    return {.name = "sudoku",
            .version = 1,
            .summary = "Name the rows, columns and boxes of a Sudoku that break the rules",
            .example = "traygrid run sudoku example.txt --out checked",
            .options = {{.name = "grid",
                         .type = TG_FILE,
                         .flags = TG_POSITIONAL | TG_REQUIRED,
                         .help = "a text file with a row to a line, and 0 or . for a blank"}}};
  }

  void plan(tg::Plan& plan) { plan.round() == 1 ? cut_into_packs(plan) : name_broken_units(plan); }

  void compute(tg::Pack& pack) {
    const int order = pack.instruction<int>("order");
    const int first = pack.instruction<int>("first");
    const int count = std::min(units_per_pack, unit_count(order) - first);
    const auto cells = pack.made(cells_file).values<std::uint16_t>();
    std::vector<int> repeats(count);
    if (pack.has_gpu()) {
      const tg::Buffer grid = pack.upload(cells);
      const tg::Buffer found = pack.allocate<int>(count);
      pack.launch("find_repeats", {.groups_x = count}, grid, order, first, found);
      found.read(repeats);
    } else {
      pack.parallel_for(count, [&](int i) { repeats[i] = find_repeat(cells, order, first + i); });
    }
    pack.append(repeats_file(first), repeats);
  }
};

}  // namespace
}  // namespace sudoku

TRAYGRID_PLUGIN(sudoku::Validator)
