// A Traygrid plug-in. As it stands, it squares and scales the numbers in a text file.
#include <traygrid/plugin.hpp>

#include <sstream>

namespace {

std::vector<float> read_numbers(const tg::File& file) {
  std::istringstream text(file.text());
  std::vector<float> numbers;
  while (!(text >> std::ws).eof()) {
    if (!(text >> numbers.emplace_back()))
      throw tg::BadInput(file.name() + ": word " + std::to_string(numbers.size()) + " is not a number");
  }
  if (numbers.empty()) throw tg::BadInput(file.name() + " holds no numbers");
  return numbers;
}

// A stage. Its fields are all that one pack is told.
struct Square {
  std::vector<float> numbers;

  // Floats are compared between compute paths within a tolerance.
  struct Result {
    std::vector<float> squares;
  };

  // It reads none of the job's inputs, so its worker fetches none.
  static std::vector<tg::FileExtent> reads() { return {}; }

  Result compute(tg::Pack& pack) const {
    const auto factor = pack.option<float>("factor");
    std::vector<float> values = numbers;
    const auto count = static_cast<int>(values.size());
    if (pack.has_gpu()) {  // cuda or opencl
      const tg::Buffer buffer = pack.upload(values);
      pack.launch("square", tg::Grid::covering(count), buffer, count, factor);
      buffer.read(values);
    } else {  // openmp or serial
      pack.parallel_for(count, [&](std::int64_t i) { values[i] = factor * values[i] * values[i]; });
    }
    return {values};
  }
};

// What follows the round. Its fields, if it had any, would be the job's state.
struct WriteText {
  static tg::Next next(tg::Plan& plan, const tg::Results<Square>& results) {
    std::ostringstream text;
    for (const float square : plan.join(results.each(&Square::Result::squares))) text << square << '\n';
    plan.write_output("squares.txt", text.str());
    return plan.done();
  }
};

struct App {
  // Help, checks, the web form and Python's arguments all come from this.
  static tg::Description describe() {
    return {.name = "@name@",
            .version = 1,  // Raise it each time that you publish a change.
            .summary = "Square and scale the numbers in a text file",
            .example = "traygrid run @name@ example.txt --factor 2 --out results",
            .options = {{.name = "numbers",
                         .type = TG_FILE,
                         .flags = TG_POSITIONAL | TG_REQUIRED,
                         .help = "numbers, with spaces or line ends between them"},
                        {.name = "factor",
                         .type = TG_NUMBER,
                         .placeholder = "X",
                         .help = "what each square is multiplied by",
                         .fallback = "1"}}};
  }

  static tg::Next begin(tg::Plan& plan) {
    const std::vector<float> numbers = read_numbers(plan.input(plan.option("numbers")));
    plan.report("numbers", numbers.size());
    // The kit cuts the numbers into packs, from what they cost and what the grid has.
    const tg::Cost cost{.core_seconds = 1e-8 * static_cast<double>(numbers.size()),
                        .most_items = (std::ssize(numbers) + 1) / 2};
    const auto square = [&](tg::Span part) {
      return Square{{numbers.begin() + part.first, numbers.begin() + part.end}};
    };
    return plan.map(std::ssize(numbers), cost, square).then(WriteText());
  }
};

}  // namespace

TRAYGRID_PLUGIN(App)
