// The kit, through small apps of the test's own.
#include <doctest/doctest.h>

#include <numeric>

#include "kernels/kit/plugin.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::kit_test {
namespace {

using namespace std::string_literals;

enum class Colour : std::uint8_t { red, green };

struct Gappy {
  bool flag = false;
  double number = 0;

  bool operator==(const Gappy&) const = default;
};

struct Everything {
  Colour colour = Colour::red;
  std::uint64_t large = 0;
  std::string text;
  std::optional<std::vector<Gappy>> gappy;
  std::map<std::string, std::complex<float>> named;
  std::array<std::vector<float>, 2> nested;
  std::vector<std::int16_t> last;

  bool operator==(const Everything&) const = default;
};

Everything everything(std::size_t length, const std::string& text) {
  return {Colour::green,
          UINT64_MAX,
          text,
          std::vector<Gappy>(length, {true, -1e-300}),
          {{"a b", {0.1F, -INFINITY}}},
          {std::vector<float>(length, 1.0F / 3), {}},
          std::vector<std::int16_t>(length, -7)};
}

TEST_CASE("a value loads as it was stored, whatever its size") {
  for (const std::size_t length : {0, 1, 5000, 100'000}) {
    MemoryFiles files;
    tg::store(files, "value", everything(length, "Å\0\n"s));
    CHECK((tg::load<Everything>(*files.open("value")) == everything(length, "Å\0\n"s)));
  }
}

TEST_CASE("only a small value of plain letters passes as text") {
  const auto text_of = [](const Everything& value) {
    tg::detail::Archive archive;
    archive.write(value);
    return archive.text();
  };
  CHECK((tg::detail::Archive(text_of(everything(2, "1 @2")).value()).read<Everything>() ==
         everything(2, "1 @2")));
  CHECK(!text_of(everything(500, "")));
  CHECK(!text_of(everything(0, "Å")));
}

TEST_CASE("a file has no gaps, a vector's is just its values, and one that is cut short is refused") {
  MemoryFiles files;
  tg::store(files, "gappy", Gappy{true, 1});
  CHECK(files["gappy"].size() == 9);
  tg::store(files, "vector", std::vector{1.0F, 2.0F});
  CHECK(files["vector"] == bytes_of(std::array{1.0F, 2.0F}));
  tg::store(files, "value", everything(100, ""));
  files["value"].resize(300);
  CHECK_THROWS_WITH(tg::load<Everything>(*files.open("value")), "a stored value is cut short");
}

TEST_CASE("a chart keeps its labels as text, and leaves out what is not finite") {
  const std::string svg = tg::svg_of({"a < b & c", "x", "y", {{{1, NAN, 1}}}});
  CHECK(svg.find(">a &lt; b &amp; c<") != std::string::npos);
  CHECK(svg.find("nan") == std::string::npos);
}

// It counts the letters in its part of a file, and notes where that begins.
struct CountLetters {
  tg::Span bytes;
  std::int64_t overrun = 0;

  struct Result {
    std::vector<int> sum;
    std::vector<std::int64_t> first;
  };

  std::vector<FileExtent> reads() const {
    return {{"text", static_cast<std::uint64_t>(bytes.first), static_cast<std::uint64_t>(bytes.size())}};
  }

  Result compute(tg::Pack& pack) const {
    std::string part(bytes.size() + overrun, ' ');
    pack.input("text").read(bytes.first, part);
    Result result{std::vector<int>(26), {bytes.first}};
    for (const char letter : part) ++result.sum.at(letter - 'a');
    return result;
  }
};

struct FindCommonest {
  struct Result {
    std::string letter;
  };

  static Result compute(tg::Pack& /*pack*/, const std::vector<int>& counts) {
    return {{static_cast<char>('a' + (std::ranges::max_element(counts) - counts.begin()))}};
  }
};

struct Repeat {
  tg::Shared<std::string> greeting;
  std::vector<tg::Shared<std::string>> letters;

  tg::Next count(tg::Plan& plan) const {
    const auto stage = [&](const tg::Lot& lot) {
      return CountLetters{lot.spans.at(0), lot.spans[0].first == 0 ? plan.option<int>("overrun") : 0};
    };
    return plan.map(plan.deal(static_cast<std::int64_t>(plan.input("text").size()), {1, 104}), stage)
        .reduce(FindCommonest())
        .then(*this);
  }

  tg::Next next(tg::Plan& plan, const tg::Results<CountLetters>& parts,
                const tg::Results<FindCommonest>& commonest) {
    CHECK(std::ranges::is_sorted(plan.join(parts.each(&CountLetters::Result::first))));
    CHECK((parts.packs == 1 || !plan.made().is_file(parts.at(0, &CountLetters::Result::sum).file)));
    letters.push_back(commonest.only(&FindCommonest::Result::letter));
    if (letters.size() < 2) return count(plan);
    plan.add_output("letters", greeting);
    for (const auto& letter : letters) plan.add_output("letters", letter);
    return plan.done();
  }
};

struct Letters {
  static tg::Description describe() {
    return {.name = "letters", .options = {tg::integer("overrun", {0, 1}, "bytes to read too many", 0)}};
  }
  static std::vector<std::string> check(const tg::Step& /*step*/) { return {"text"}; }
  static tg::Next begin(tg::Plan& plan) { return Repeat{plan.share("It is "s)}.count(plan); }
};

AppResult count_letters(const Params& params, const Pool& pool) {
  MemoryFiles files;
  files["text"] = "aabbbccccbbddeeb";
  return run_app("letters", params, files, *open_device(Backend::serial, 0, 1), pool);
}

TEST_CASE("sums are added in a pack of their own, or by a lone pack itself, and the state keeps its files") {
  const AppResult spread = count_letters({}, eager_pool(2, 2));
  CHECK(spread.packs == std::vector<std::size_t>{16, 1, 16, 1});
  CHECK(spread.outputs.at("letters") == "It is bb");
  const AppResult alone = count_letters({}, eager_pool(1, 1));
  CHECK(alone.packs == std::vector<std::size_t>{1, 1});
  CHECK(alone.outputs == spread.outputs);
}

TEST_CASE("sums that one link would take long to fetch are first added in groups") {
  Pool pool{.link_bytes_per_second = 1e9, .pack_seconds = 1e-9};
  for (int worker = 1; worker <= 16; ++worker) pool.measured.push_back({worker, 1, 1e5, false, true});
  const AppResult result = count_letters({}, pool);
  CHECK(result.packs == std::vector<std::size_t>{16, 4, 1, 16, 4, 1});
  CHECK(result.outputs.at("letters") == "It is bb");
}

TEST_CASE("a pack cannot read a byte more than its stage names, nor an option pass its bounds") {
  CHECK_THROWS_WITH(count_letters({{"overrun", 1.0}}, eager_pool(2, 2)),
                    doctest::Contains("not among the reads"));
  CHECK_THROWS_WITH(count_letters({{"overrun", 2.0}}, {}), "--overrun must be from 0 to 1, not 2");
}

}  // namespace
}  // namespace traygrid::kit_test

TRAYGRID_PLUGIN(traygrid::kit_test::Letters)
