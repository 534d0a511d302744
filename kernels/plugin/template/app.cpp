// A Traygrid plug-in. As it stands, it squares and scales the numbers in a text file.
#include <traygrid/plugin.hpp>

#include <algorithm>
#include <sstream>

namespace {

std::string piece_name(int piece) { return "piece-" + std::to_string(piece) + ".f32"; }
// Files named *.f32 are compared between compute paths as floats, within a tolerance.
std::string result_name(int piece) { return "result-" + std::to_string(piece) + ".f32"; }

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

void cut_into_packs(tg::Plan& plan) {
  const std::vector<float> numbers = read_numbers(plan.input(plan.option("numbers")));
  const std::size_t length = numbers.size() / (2 * plan.workers() + 1) + 1;
  int pieces = 0;
  for (std::size_t first = 0; first < numbers.size(); first += length, ++pieces) {
    plan.append(piece_name(pieces),
                std::span(numbers).subspan(first, std::min(length, numbers.size() - first)));
    plan.add_pack().with("piece", pieces).needing(piece_name(pieces)).reading_no_input();
  }
  plan.set_state(std::to_string(pieces));
  plan.report("numbers", static_cast<double>(numbers.size()));
}

void join_results(tg::Plan& plan) {
  std::ostringstream text;
  for (int piece = 0; piece < std::stoi(plan.state()); ++piece) {
    for (const float result : plan.made(result_name(piece)).values<float>()) text << result << '\n';
  }
  plan.write_output("squares.txt", text.str());
}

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

  // Called before each round of packs. A plan without packs ends the job.
  void plan(tg::Plan& plan) { plan.round() == 1 ? cut_into_packs(plan) : join_results(plan); }

  void compute(tg::Pack& pack) {
    const int piece = pack.instruction<int>("piece");
    const auto factor = pack.option<float>("factor");
    std::vector<float> values = pack.made(piece_name(piece)).values<float>();
    const auto count = static_cast<int>(values.size());
    if (pack.has_gpu()) {  // cuda or opencl
      const tg::Buffer buffer = pack.upload(values);
      pack.launch("square", tg::Grid::covering(count), buffer, count, factor);
      buffer.read(values);
    } else {  // openmp or serial
      pack.parallel_for(count, [&](std::int64_t i) { values[i] = factor * values[i] * values[i]; });
    }
    pack.append(result_name(piece), values);
  }
};

}  // namespace

TRAYGRID_PLUGIN(App)
