// `orbital` against the textbook's functions in double precision, in each program's way of writing them.
#include <numbers>

#include "common/base/text.hpp"
#include "kernels/apps/md/fields/orbital/basis.hpp"
#include "kernels/host/local_files.hpp"
#include "tests/kernels/gzip.hpp"
#include "tests/kernels/md/fields/results.hpp"
#include "tests/kernels/reference_data.hpp"

namespace traygrid::md::fields {
namespace {

using std::sqrt;

constexpr Vector center{0.3, -0.2, 0.1};  // In bohr.
constexpr std::array<Primitive, 2> contraction{{{2.5, 0.4}, {0.7, 0.7}}};
constexpr std::array odd_factorials{1.0, 1.0, 3.0, 15.0};  // (2n-1)!!
const std::vector<std::vector<std::string>> cartesians{
    {""},
    {"x", "y", "z"},
    {"xx", "yy", "zz", "xy", "xz", "yz"},
    {"xxx", "yyy", "zzz", "xyy", "xxy", "xxz", "xzz", "yzz", "yyz", "xyz"}};

double own_factorials(const std::string& letters) {
  double product = 1;
  for (const char axis : {'x', 'y', 'z'}) product *= odd_factorials[std::ranges::count(letters, axis)];
  return product;
}

// Normalises xy exp(-exponent r²) for l = 2, and xyz exp(-exponent r²) for l = 3.
double primitive_norm(double exponent, int l) {
  return std::pow(2 * exponent / std::numbers::pi, 0.75) * std::pow(4 * exponent, l / 2.0);
}

double contraction_norm(int l) {
  const auto [a, c] = contraction[0];
  const auto [b, d] = contraction[1];
  return sqrt(c * c + d * d + 2 * c * d * std::pow(2 * sqrt(a * b) / (a + b), l + 1.5));
}

// In Molden's order, with the norm of xy or xyz.
std::vector<double> angular_parts(int l, bool pure, const Vector& r) {
  const auto [x, y, z] = r;
  const double s = x * x + y * y;
  if (pure && l == 2) return {(2 * z * z - s) / sqrt(12), x * z, y * z, (x * x - y * y) / 2, x * y};
  if (pure && l == 3) {
    return {z * (2 * z * z - 3 * s) / sqrt(60),
            x * (4 * z * z - s) / sqrt(40),
            y * (4 * z * z - s) / sqrt(40),
            z * (x * x - y * y) / 2,
            x * y * z,
            x * (x * x - 3 * y * y) / sqrt(24),
            y * (3 * x * x - y * y) / sqrt(24)};
  }
  std::vector<double> parts;
  for (const std::string& letters : cartesians[l]) {
    parts.push_back(1 / sqrt(own_factorials(letters)));
    for (const char letter : letters) parts.back() *= r[letter - 'x'];
  }
  return parts;
}

// One atom with a shell of each kind from s to f, and an orbital for each function, which has the
// coefficient 1.
struct Sampler {
  std::vector<double> values(const Vector& point) const {
    const Vector r{point[0] / bohr - center[0], point[1] / bohr - center[1], point[2] / bohr - center[2]};
    std::vector<double> all;
    for (int l = 0; l <= 3; ++l) {
      double radial = 0;
      for (const auto [a, c] : contraction)
        radial += c / contraction_norm(l) * primitive_norm(a, l) * std::exp(-a * dot(r, r));
      for (const double angular : angular_parts(l, pure, r)) all.push_back(radial * angular);
    }
    return all;
  }

  std::string text() const {
    std::string text = fmt::format("[Molden Format]\n[Atoms] AU\nNe 1 10 {} {} {}\n[GTO]\n1 0\n", center[0],
                                   center[1], center[2]);
    std::string orbitals = pure ? "\n[5D]\n[MO]\n" : "\n[MO]\n";
    int number = 0;
    for (int l = 0; l <= 3; ++l) {
      text += fmt::format("{} 2 1.00\n", "spdf"[l]);
      for (const auto [a, c] : contraction)
        text += fmt::format("{} {}\n", a, c / contraction_norm(l) * primitive_factor(a, l));
      for (int i = 0; i < std::ssize(angular_parts(l, pure, {})); ++i) {
        ++number;
        orbitals += fmt::format("Ene= {0}\nSpin= Alpha\nOccup= {1}\n{0} {2}\n", number, number <= 4 ? 2 : 0,
                                coefficient(l, i));
      }
    }
    return text + orbitals;
  }

  bool pure = true;
  // How the writer departs from the standard.
  double (*primitive_factor)(double exponent, int l) = [](double, int) { return 1.0; };
  double (*coefficient)(int l, int function) = [](int, int) { return 1.0; };
  std::string writer;
};

MemoryFiles files_of(const std::string& text) {
  MemoryFiles files;
  files["a.molden"] = text;
  return files;
}

AppResult run_orbital(const std::string& text, const std::string& orbital, Params params = {}) {
  params.insert({{"molden", "a.molden"s}, {"orbital", orbital}, {"size", "4,3,7"s}, {"spacing", 0.31}});
  return run("orbital", params, files_of(text));
}

TEST_CASE("every function from s to f has the textbook's shape, norm and sign, whichever program wrote it") {
  const std::vector<Sampler> samplers{
      {.pure = true},
      {.pure = false},
      {.pure = true, .primitive_factor = [](double, int l) { return 2.0 + l; }},
      {true, primitive_norm, [](int l, int i) { return l == 3 && i >= 5 ? -1.0 : 1.0; }, "ORCA"},
      {.pure = true,
       .primitive_factor = [](double a, int l) { return primitive_norm(a, l) / sqrt(odd_factorials[l]); },
       .writer = "Psi4 before"},
      {.pure = false,
       .coefficient = [](int l, int i) { return sqrt(odd_factorials[l] / own_factorials(cartesians[l][i])); },
       .writer = "Psi4 up to"},
      {.pure = false,
       .coefficient = [](int l, int) { return 1 / sqrt(odd_factorials[l]); },
       .writer = "Turbomole"},
      {.pure = false,
       .coefficient = [](int l, int i) { return 1 / sqrt(own_factorials(cartesians[l][i])); },
       .writer = "CFOUR"}};
  for (const Sampler& sampler : samplers) {
    // Of another program's file, the last function of the f shell and every third before it.
    for (int i = static_cast<int>(sampler.values({}).size()) - 1; i >= 0;
         i -= sampler.writer.empty() ? 1 : 3) {
      INFO(sampler.writer, " pure ", sampler.pure, " orbital ", i + 1);
      const AppResult result = run_orbital(sampler.text(), std::to_string(i + 1));
      CHECK(worst_error(
                read_cube(result.outputs.at("orbital.cube")),
                [&](const Vector& point) { return sampler.values(point)[i]; }, 0.1) < 3e-5);
      REQUIRE(result.warnings.size() == (sampler.writer.empty() ? 0 : 1));
      if (!sampler.writer.empty()) CHECK_MENTIONS(result.warnings[0], sampler.writer);
    }
  }
}

TEST_CASE("the density weights each orbital's square by its occupation") {
  const auto density = [](const Vector& point) {
    const std::vector<double> v = Sampler().values(point);
    return 2 * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2] + v[3] * v[3]);
  };
  const AppResult result = run_orbital(Sampler().text(), "density", {{"format", "mrc"s}});
  CHECK(worst_error(read_mrc(result, "orbital.mrc"), density, 1e-6) < 2e-5);
  CHECK(result.figures.at("electrons") == 8);
}

TEST_CASE(
    "an orbital's analytic norm is its integral, with shells to h on two atoms; a wrong one is "
    "refused") {
  std::string text = "[Atoms] Angs\nH 1 1 0 0 0\nH 2 1 0.3 -0.4 0.5\n[5D]\n[9G]\n[GTO]\n";
  for (const int atom : {1, 2}) {
    text += fmt::format("{} 0\n", atom);
    for (const char letter : "spdfgh"s) text += fmt::format("{} 1\n{} 1\n", letter, 0.7 + 0.2 * atom);
  }
  text += "[MO]\nOccup= 2\n";
  for (int i = 1; i <= 72; ++i) text += fmt::format("{} {}\n", i, std::sin(i * i));
  const AppResult result =
      run_orbital(text, "1", {{"size", "36"s}, {"spacing", 0.16}, {"as-written", true}, {"format", "mrc"s}});
  double integral = 0;
  for (const Sample& sample : read_mrc(result, "orbital.mrc"))
    integral += sample.value * sample.value * std::pow(0.16 / bohr, 3);
  CHECK(1 + result.figures.at("norm_error") == doctest::Approx(integral).epsilon(1e-5));
  CHECK_MENTIONS(result.warnings.at(0), "may be wrong");
  CHECK_MENTIONS(refusal("orbital", {{"molden", "a.molden"s}}, files_of(text)), "--as-written");
}

TEST_CASE("a restricted file's first electron in each orbital is alpha, and its second is beta") {
  const auto of_spin = [](const char* orbital, const std::string& spin, double second_occupation = 1) {
    const std::string text = fmt::format(
        "[Atoms] AU\nH 1 1 0 0 0\n[GTO]\n1 0\ns 1\n1 1\n[MO]\nEne= -2\nOccup= 2\n1 1\nEne= -1\nOccup= {}\n1 "
        "1\n",
        second_occupation);
    return run_orbital(text, orbital, {{"spin", spin}}).figures;
  };
  CHECK(of_spin("density", "alpha").at("electrons") == 2);
  CHECK(of_spin("density", "beta").at("electrons") == 1);
  CHECK(of_spin("density", "alpha").at("maximum") ==
        doctest::Approx(2 * of_spin("density", "beta").at("maximum")));
  CHECK(of_spin("homo", "alpha").at("orbital_number") == 2);
  CHECK(of_spin("homo", "beta").at("orbital_number") == 1);
  CHECK_THROWS_WITH(of_spin("density", "beta", 0.7), doctest::Contains("natural orbitals"));
}

TEST_CASE("orbitals are chosen by number, by frontier and by spin") {
  std::string text = "[Atoms] AU\nH 1 1 0 0 0\n[GTO]\n1 0\ns 1\n1 1\n[MO]\n";
  for (const char* orbital :
       {"-2 Alpha 1", "3 Alpha 0", "-1 Alpha 1", "1 Alpha 0", "-1.5 Beta 1", "0.5 Beta 0"}) {
    std::array<std::string, 3> words;
    std::istringstream(orbital) >> words[0] >> words[1] >> words[2];
    text += fmt::format("Ene= {}\nSpin= {}\nOccup= {}\n1 1\n", words[0], words[1], words[2]);
  }
  const auto chosen = [&](const std::string& name, const Params& params) {
    return run_orbital(text, name, params).figures.at("orbital_number");
  };
  CHECK(chosen("HOMO", {}) == 3);
  CHECK(chosen("homo-1", {}) == 5);
  CHECK(chosen("lumo", {}) == 6);
  CHECK(chosen("lumo+1", {{"spin", "alpha"s}}) == 2);
  CHECK(chosen("2", {{"spin", "beta"s}}) == 6);
  for (const auto& [name, message] :
       {std::pair{"7", "has 6 orbitals"}, {"0", "from 1"}, {"homo-3", "3 occupied"}, {"homo+1", "homo-N"}})
    CHECK_MENTIONS(
        refusal("orbital", {{"molden", "a.molden"s}, {"orbital", std::string(name)}}, files_of(text)),
        message);
}

TEST_CASE("a file reads alike however it is spelt") {
  const std::string clean = Sampler().text();
  const std::string cube = run_orbital(clean, "16").outputs.at("orbital.cube");
  for (const std::string& text :
       {"\uFEFF" + replace_all(clean, "\n", " \r\n"), replace_all(clean, "\n", "\r"), lower_case(clean),
        replace_all(clean, "\n\n", "\n"), replace_all(clean, "2.5 ", "\t0.25D+01 "),
        replace_all(clean, "2.5 ", ".25+001 "), replace_all(clean, "[5D]", "[5D] [7F]"),
        replace_all(clean, "[5D]", ""), replace_all(clean, "\n16 1", "\n15-0.0\n*** 1"),
        clean + "[FREQ]\n1 2 3\n", gzip(clean)}) {
    CHECK(run_orbital(text, "16").outputs.at("orbital.cube") == cube);
  }
}

TEST_CASE("an sp shell is an s and a p shell, and a pseudopotential leaves the element") {
  const Molden file = read_molden(
      files_of("[Atoms] (Angs)\nI1 1 25 0 0 1\n[GTO]\n1 0\nsp 1 1.00\n2 0.5 0.25\n[MO]\nEne= 0\n4 1"),
      "a.molden");
  REQUIRE(file.functions() == 4);
  CHECK(file.shells[1].primitives[0].coefficient == 0.25);
  CHECK(file.centers[0].element == 53);
  CHECK(file.centers[0].position[2] == doctest::Approx(1.8897261));
}

TEST_CASE("a damaged file is refused with the place and the cause, or loses only its last orbital") {
  const std::string clean = Sampler().text();
  const auto refused = [](const std::string& text) {
    return refusal("orbital", {{"molden", "a.molden"s}}, files_of(text));
  };
  CHECK_MENTIONS(refused(""), "has no [Atoms]");
  CHECK_MENTIONS(refused(replace_all(clean, "[GTO]", "[STO]")), "line 4: Slater");
  CHECK_MENTIONS(refused(replace_all(clean, "f 2", "k 2")), "line 15: expected a shell");
  CHECK_MENTIONS(refused(replace_all(clean, "2.5 ", "nan ")), "line 7: expected a positive exponent");
  CHECK_MENTIONS(refused(replace_all(clean, "1 0\n", "2 0\n")), "lists only 1");
  CHECK_MENTIONS(refused(clean + "99 1\n"), "only 16 functions");
  CHECK_MENTIONS(refused(clean + clean), "second molecule");
  CHECK_MENTIONS(refused(clean.substr(0, clean.find("Ene= 3") + 2)), "cut short among its occupied");
  CHECK_MENTIONS(run_orbital(clean.substr(0, clean.size() - 3), "homo").warnings.at(0),
                 "cut short after orbital 15");
}

TEST_CASE("ammonia has its known orbital and density, from four programs" * needs_reference_data()) {
  struct Known {
    std::string name;
    std::vector<double> homo;
    std::vector<double> density;
  };
  const std::array points{"0.5,0.3,-0.2", "-0.7,0.4,0.9", "1,-1,0.5"};
  for (const Known& known :
       {Known{"molden_pure", {-0.015621, 0.102231, -0.019490}, {0.295010, 0.025499, 0.004788}},
        Known{"molden_cart", {-0.015732, 0.102262, -0.019495}, {0.295064, 0.025512, 0.004780}},
        Known{"psi4_1.0", {-0.015621, 0.102229, -0.019490}, {0.295025, 0.025498, 0.004789}},
        Known{"orca", {}, {0.295025, 0.025498, 0.004789}}}) {
    const auto check = [&](const std::string& orbital, const std::vector<double>& values) {
      const Params params{{"molden", fmt::format("{}md/nh3_{}.molden", reference_folder, known.name)},
                          {"orbital", orbital}};
      for (std::size_t i = 0; i < values.size(); ++i) {
        INFO(known.name, " ", orbital, " ", i);
        const AppResult result = run("orbital", at_point(params, points[i]), LocalFiles());
        CHECK(std::abs(read_cube(result.outputs.at("orbital.cube")).at(0).value - values[i]) <
              1e-6 + 1e-5 * std::abs(values[i]));
        CHECK(result.figures.at("norm_error") < 5e-5);
        CHECK(result.warnings.size() == (known.name == "orca" ? 1 : 0));
      }
    };
    check("homo", known.homo);
    check("density", known.density);
  }
}

}  // namespace
}  // namespace traygrid::md::fields
