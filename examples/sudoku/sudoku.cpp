// Validates a Sudoku of any order, and names the rows, columns and boxes that hold a value twice.
#include <bitset>

#include "board.hpp"

namespace sudoku {
namespace {

constexpr std::uint64_t max_file_bytes = 64 << 20;
constexpr double seconds_a_cell = 3e-9;
constexpr std::array unit_names{"row", "column", "box"};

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

// One pack checks some of the rows, columns and boxes.
struct FindRepeats {
  tg::Shared<Board> shared_board;
  tg::Span units;

  struct Result {
    std::vector<int> repeats;
  };

  static std::vector<tg::FileExtent> reads() { return {}; }

  Result compute(tg::Pack& pack) const {
    const Board board = pack.load(shared_board);
    const auto first = static_cast<int>(units.first);
    const auto count = static_cast<int>(units.size());
    std::vector<int> repeats(count);
    if (pack.has_gpu()) {
      const tg::Buffer cells = pack.upload(board.cells);
      const tg::Buffer found = pack.allocate<int>(count);
      pack.launch("find_repeats", {.groups_x = count}, cells, board.order, first, found);
      found.read(repeats);
    } else {
      pack.parallel_for(count, [&](int i) { repeats[i] = find_repeat(board.cells, board.order, first + i); });
    }
    return {repeats};
  }
};

struct NameBrokenUnits {
  int side = 0;

  tg::Next next(tg::Plan& plan, const tg::Results<FindRepeats>& results) const {
    const std::vector<int> repeats = plan.join(results.each(&FindRepeats::Result::repeats));
    std::string table = "unit,number,repeated\n";
    int broken = 0;
    for (int unit = 0; unit < std::ssize(repeats); ++unit) {
      if (repeats[unit] == 0) continue;
      table += unit_names.at(unit / side) + (',' + std::to_string(unit % side + 1)) + ',' +
               std::to_string(repeats[unit]) + '\n';
      ++broken;
    }
    plan.write_output("broken.csv", table);
    plan.report("broken", broken);
    if (broken > 0) plan.warn("the grid breaks the rules: broken.csv names the rows, columns and boxes");
    return plan.done();
  }
};

struct Validator {
  static tg::Description describe() {
    return {.name = "sudoku",
            .version = 1,
            .summary = "Name the rows, columns and boxes of a Sudoku that break the rules",
            .example = "traygrid run sudoku example.txt --out checked",
            .options = {tg::file_argument("grid", "GRID",
                                          "a text file with a row to a line, and 0 or . for a blank")}};
  }

  static tg::Next begin(tg::Plan& plan) {
    const tg::File file = plan.input(plan.option("grid"));
    if (file.size() > max_file_bytes) throw tg::BadInput(file.name() + " is over 64 MiB, which no Sudoku is");
    const Board board = read_board(file.text(), file.name());
    plan.report("cells", board.cells.size());
    plan.report("blanks", std::ranges::count(board.cells, 0));
    const int side = board.order * board.order;
    const int units = 3 * side;
    const tg::Cost cost{.core_seconds = seconds_a_cell * units * side, .most_items = 512};
    const tg::Shared shared = plan.share(board);
    return plan.map(units, cost,
                    [&](tg::Span part) {
                      return FindRepeats{shared, part};
                    })
        .then(NameBrokenUnits{side});
  }
};

}  // namespace
}  // namespace sudoku

TRAYGRID_PLUGIN(sudoku::Validator)
