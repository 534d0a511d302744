// The host's side of the plug-in interface, mostly through the tutorial's Sudoku validator.
#include <doctest/doctest.h>

#include <random>

#include "kernels/host/app.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid {
namespace {

using Board = std::vector<std::vector<int>>;

const std::string sound = "unit,number,repeated\n";

Board solved(int order) {
  const int side = order * order;
  Board board(side, std::vector<int>(side));
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column)
      board[row][column] = (row % order * order + row / order + column) % side + 1;
  }
  return board;
}

std::string text_of(const Board& board) {
  std::string text;
  for (const std::vector<int>& row : board) {
    for (const int value : row) text += std::to_string(value) + ' ';
    text += '\n';
  }
  return text;
}

// Goes cell by cell, where the plug-in goes unit by unit.
std::string oracle(const Board& board, int order) {
  const int side = order * order;
  std::string table = sound;
  for (const std::string_view unit : {"row", "column", "box"}) {
    std::vector<std::vector<int>> counts(side, std::vector<int>(side + 1));
    for (int row = 0; row < side; ++row) {
      for (int column = 0; column < side; ++column) {
        const int box = row / order * order + column / order;
        ++counts[unit == "row" ? row : (unit == "column" ? column : box)][board[row][column]];
      }
    }
    for (int number = 0; number < side; ++number) {
      const std::vector<int>& seen = counts[number];
      const auto twice = std::find_if(seen.begin() + 1, seen.end(), [](int count) { return count > 1; });
      if (twice != seen.end()) table += fmt::format("{},{},{}\n", unit, number + 1, twice - seen.begin());
    }
  }
  return table;
}

struct Validator {
  std::string broken_units(const std::string& text) const {
    MemoryFiles inputs;
    inputs["grid.txt"] = text;
    return run_app(library, {{"grid", std::string("grid.txt")}}, inputs, *device).outputs.at("broken.csv");
  }

  std::unique_ptr<Device> device = open_device_under_test();
  Library library = load_library(SUDOKU_PLUGIN);
};

TEST_CASE_FIXTURE(Validator, "the broken units are those that counting finds, up to a million cells") {
  std::mt19937 random(1);
  for (const int order : {1, 2, 3, 7, 32}) {
    const int side = order * order;
    Board board = solved(order);
    if (order < 32) CHECK(broken_units(text_of(board)) == sound);
    for (int change = 0; change < 3 * side; ++change)
      board[random() % side][random() % side] = change % 6 == 0 ? static_cast<int>(random() % side) + 1 : 0;
    CHECK(broken_units(text_of(board)) == oracle(board, order));
  }
  Board board = solved(3);
  std::swap(board[0][0], board[0][8]);
  CHECK(broken_units(text_of(board)) == sound + "column,1,9\ncolumn,9,1\nbox,1,9\nbox,3,1\n");
}

TEST_CASE_FIXTURE(Validator, "a grid reads the same however it was saved") {
  for (const char* text :
       {"1 0 0 1\n0 0 0 0\n0 0 2 0\n0 0 0 2", "1..1......2....2\n",
        "\xEF\xBB\xBF# mine\r\n1..1\r\n....\r\n..2.\r\n...2\r\n\r\n", "1;;;1\n;;;\n;;\"2\";\n;;;2\n",
        "1, _, _, 1,\r0,0,0,0\r0,0,2,0\r0,0,0,2\r", "+--+--+\n|1.|.1|\n|..|..|\n+--+--+\n|..|2.|\n|..|.2|\n",
        "1\t0\t0\t1  \n0 0 0 0\n\n0 0 2 0\n0 0 0 2 # last", "1\t\t\t1\r\n\t\t\t\r\n\t\t2\t\r\n\t\t\t2\r\n",
        "sep=;\n1;;;1;\n;;;;\n;;2;;\n;;;2;\n;;;;\n;;;;\n", "1.0,,,1.0\n,,,\n,,2.000e+00,\n,,,2\n",
        "Grid 01\n1--1\n****\n--2-\n---2\n", "1,,,1,,,,,,,2,,,,,2",
        "[\n[1, 0, 0, 1],\n[0, 0, 0, 0],\n[0, 0, 2, 0],\n[0, 0, 0, 2]\n]\n", "1..1 .... ..2. ...2"})
    CHECK(broken_units(text) == sound + "row,1,1\nbox,4,2\n");
}

TEST_CASE_FIXTURE(Validator, "a grid that is none is refused for good, with its line") {
  const auto refusal = [&](const std::string& text) -> std::string {
    try {
      return broken_units(text);
    } catch (const Error& error) {
      return error.retry_can_help() ? "tried again" : error.what();
    }
  };
  CHECK(refusal("").starts_with("grid.txt has 0 rows"));
  CHECK(refusal("12\n21\n").starts_with("grid.txt has 2 rows"));
  CHECK(refusal(text_of(Board(1089, {1}))).starts_with("grid.txt has 1089 rows"));
  CHECK(refusal("1234\n\n341\n....\n....") == "grid.txt line 3 has fewer than 4 cells");
  CHECK(refusal("1234\n3 4 1 5\n....\n....").starts_with("grid.txt line 2: '5' is neither"));
  CHECK(refusal("1234\n3 4 10\n....\n....") == "grid.txt line 2 has fewer than 4 cells");
  CHECK(refusal("1234\n3 4 1 1.5\n....\n....").starts_with("grid.txt line 2: '1.5' is neither"));
  CHECK(refusal("1234\n3 4 1 -2\n....\n....").starts_with("grid.txt line 2: '-2' is neither"));
}

TEST_CASE_FIXTURE(Validator, "what a plug-in asks amiss is refused before a driver sees it") {
  library.entry.compute = [](void* /*instance*/, const tg_host* host, tg_step* step) -> tg_status {
    std::array<char, 8> bytes{};
    CHECK(host->add_pack(step) == TG_BAD_INPUT);
    CHECK(host->read(step, TG_MADE, "four", 1, bytes.data(), 4) == TG_BAD_INPUT);
    CHECK(host->read(step, TG_INPUT, "four", 0, bytes.data(), 4) == TG_BAD_INPUT);
    CHECK(host->read(step, TG_MADE + 1, "four", 0, bytes.data(), 4) == TG_BAD_INPUT);
    CHECK(host->value(step, TG_FACT, "threads", 1) == nullptr);
    tg_buffer* buffer = nullptr;
    const bool has_gpu = host->value(step, TG_FACT, "gpu_memory_bytes", 0) != nullptr;
    CHECK((host->gpu_allocate(step, 4, &buffer) == TG_OK) == has_gpu);
    if (has_gpu) {
      const std::vector<tg_argument> many(17, {TG_INT32, {}});
      CHECK(host->gpu_write(buffer, 1, bytes.data(), 4) == TG_BAD_INPUT);
      CHECK(host->gpu_launch(step, "absent", 1, 1, 1, nullptr, 0) == TG_FAILED);
      CHECK(host->gpu_launch(step, "find_repeats", 1, 1, 1 << 20, nullptr, 0) == TG_FAILED);
      CHECK(host->gpu_launch(step, "find_repeats", 1, 1, 1, many.data(), 17) == TG_BAD_INPUT);
      host->gpu_free(buffer);
    }
    host->set_error(step, "enough");
    return TG_FAILED;
  };
  MemoryFiles made;
  made["four"] = "1234";
  CHECK_THROWS_WITH(App(library).compute({{}, {}, MemoryFiles(), made, made, *device}),
                    "the plug-in failed: enough");
}

// A plug-in that was built once must work for good, so none of these figures may ever change.
TEST_CASE("the interface keeps its layout") {
  CHECK(sizeof(tg_argument) == 16);
  CHECK(offsetof(tg_host, append) == 48);
  CHECK(offsetof(tg_host, parallel_for) == 128);
  CHECK(offsetof(tg_host, gpu_launch) == 168);
  CHECK(offsetof(tg_host, pass_pieces) == 280);
  CHECK(offsetof(tg_option, most) == 64);
  CHECK(offsetof(tg_plugin, check) == 96);
  CHECK(offsetof(tg_option, choices) == 48);
  CHECK(offsetof(tg_plugin, options) == 40);
  CHECK(offsetof(tg_plugin, compute) == 88);
  CHECK(offsetof(tg_kernels, fatbin_size) == 24);
}

}  // namespace
}  // namespace traygrid
