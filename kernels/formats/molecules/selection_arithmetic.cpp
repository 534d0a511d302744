// sum = product {("+" | "-") product};  product = factor {("*" | "/" | "%") factor};
// factor = "-" factor | value [("^" | "**") factor];  value = number | keyword | [function] "(" sum ")"
#include "kernels/formats/molecules/selection_arithmetic.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/molecules/selection_keywords.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md {
namespace {

using Numbers = std::vector<double>;

constexpr int most_depth = 20;

constexpr std::pair<std::string_view, double (*)(double)> functions[] = {
    {"", [](double x) { return x; }},
    {"abs", [](double x) { return std::abs(x); }},
    {"sqr", [](double x) { return x * x; }},
    {"sqrt", [](double x) { return std::sqrt(x); }},
    {"floor", [](double x) { return std::floor(x); }},
    {"ceil", [](double x) { return std::ceil(x); }},
    {"exp", [](double x) { return std::exp(x); }},
    {"log", [](double x) { return std::log(x); }},
    {"sin", [](double x) { return std::sin(x); }},
    {"cos", [](double x) { return std::cos(x); }}};

double apply_sign(double left, char sign, double right) {
  switch (sign) {
    case '+': return left + right;
    case '-': return left - right;
    case '*': return left * right;
    case '/': return left / right;
    case '%': return std::fmod(left, right);
    default: return std::pow(left, right);
  }
}

void combine(Numbers& left, char sign, const Numbers& right) {
  for (std::size_t atom = 0; atom < left.size(); ++atom)
    left[atom] = apply_sign(left[atom], sign, right[atom]);
}

class Calculator {
 public:
  Calculator(const Scene& scene, std::string_view text) : scene_(scene), rest_(text) {}

  Numbers whole() {
    Numbers numbers = sum(0);
    if (!rest_.empty()) throw bad_input("'{}' is not understood in a comparison", excerpt(rest_));
    return numbers;
  }

 private:
  // Gives the sign that it took, or 0.
  char take(std::string_view signs) {
    while (!rest_.empty() && is_blank(rest_[0])) rest_.remove_prefix(1);
    if (rest_.empty() || signs.find(rest_[0]) == std::string_view::npos) return 0;
    const char sign = rest_[0];
    rest_.remove_prefix(1);
    return sign;
  }

  Numbers sum(int depth) {
    Numbers numbers = product(depth);
    while (const char sign = take("+-")) combine(numbers, sign, product(depth));
    return numbers;
  }

  Numbers product(int depth) {
    Numbers numbers = factor(depth);
    while (const char sign = take("*/%")) combine(numbers, sign, factor(depth));
    return numbers;
  }

  Numbers factor(int depth) {
    if (depth > most_depth) throw bad_input("a comparison is nested more than {} deep", most_depth);
    if (const char sign = take("+-")) {
      Numbers numbers(scene_.structure.atoms.size());
      combine(numbers, sign, factor(depth + 1));
      return numbers;
    }
    Numbers numbers = value(depth);
    if (take("^") == 0) {
      if (!rest_.starts_with("**")) return numbers;
      rest_.remove_prefix(2);
    }
    combine(numbers, '^', factor(depth + 1));
    return numbers;
  }

  Numbers value(int depth) {
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_letter));
    rest_.remove_prefix(word.size());
    const auto* const function =
        std::ranges::find_if(functions, [&](const auto& each) { return each.first == word; });
    if (function == std::end(functions)) return numbers_of(scene_, word);
    if (take("(") != 0) {
      Numbers numbers = sum(depth + 1);
      if (take(")") == 0) throw bad_input("a '(' is not closed");
      std::ranges::transform(numbers, numbers.begin(), function->second);
      return numbers;
    }
    double number = 0;
    const auto [stop, problem] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (!word.empty() || problem != std::errc())
      throw bad_input("'{}{}' stands where a number belongs", word, excerpt(rest_));
    rest_.remove_prefix(stop - rest_.data());
    Numbers numbers(scene_.structure.atoms.size(), number);
    return numbers;
  }

  const Scene& scene_;
  std::string_view rest_;
};

}  // namespace

std::vector<double> evaluate(const Scene& scene, std::string_view text) {
  return Calculator(scene, text).whole();
}

}  // namespace traygrid::md
