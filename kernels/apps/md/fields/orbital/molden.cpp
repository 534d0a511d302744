#include "kernels/apps/md/fields/orbital/molden.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "kernels/apps/md/fields/orbital/molden_sections.hpp"

namespace traygrid::md::fields {
namespace {

constexpr std::uint64_t most_file_bytes = 2'000'000'000;

// Whether the d, f and g shells are pure. Those beyond always are.
using Purity = std::array<bool, 3>;

void set_purity(Molden& file, const Purity& purity) {
  for (Shell& shell : file.shells)
    shell.pure = shell.degree > 4 || (shell.degree > 1 && purity[shell.degree - 2]);
}

// The tags say which shells are pure, unless the number of coefficients fits only another reading.
void settle_purity(Molden& file, const std::set<std::string>& tags) {
  const auto has = [&](const char* tag) { return tags.contains(tag); };
  const Purity tagged{has("5d") || has("5d7f") || has("5d10f") || has("5d7f9g"),
                      has("7f") || has("5d7f") || has("5d7f9g") || (has("5d") && !has("10f")),
                      has("9g") || has("5d7f9g")};
  int used = 0;
  for (const Orbital& orbital : file.orbitals) {
    for (const Coefficient& coefficient : orbital.coefficients)
      used = std::max(used, coefficient.function + 1);
  }
  for (const Purity& purity : {tagged, Purity{true, true, true}, Purity{}}) {
    set_purity(file, purity);
    if (file.functions() != used) continue;
    if (purity != tagged) {
      file.warnings.push_back(
          fmt::format("{} was read with {} shells, against its tags: its orbitals have {} coefficients",
                      file.name, purity[0] ? "pure" : "Cartesian", used));
    }
    return;
  }
  set_purity(file, tagged);
  if (used > file.functions()) {
    throw bad_input(
        "{}: an orbital has a coefficient {}, but [GTO] has only {} functions; export the file again",
        file.name, used, file.functions());
  }
}

// Zeros may be left out, so a short last orbital is suspect only if all others are complete.
void drop_unfinished_orbital(Molden& file) {
  const int functions = file.functions();
  const auto is_complete = [&](const Orbital& orbital) {
    return std::ssize(orbital.coefficients) == functions;
  };
  const Orbital& last = file.orbitals.back();
  const auto stops_early = [&] {
    return file.orbitals.size() > 1 &&
           last.coefficients.back().function + 1 == std::ssize(last.coefficients) &&
           std::all_of(file.orbitals.begin(), file.orbitals.end() - 1, is_complete);
  };
  if (!is_complete(last) && (file.is_cut_short || last.coefficients.empty() || stops_early())) {
    file.orbitals.pop_back();
    file.is_cut_short = true;
  }
  if (file.orbitals.empty())
    throw bad_input("{} ends within its first orbital: copy or export it again", file.name);
  if (file.is_cut_short)
    file.warnings.push_back(fmt::format("{} is cut short after orbital {}", file.name, file.orbitals.size()));
}

void check_sections(const Molden& file) {
  const auto need = [&](bool present, std::string_view what) {
    if (!present) throw bad_input("{} has no {}: give a Molden file with orbitals in it", file.name, what);
  };
  need(!file.centers.empty(), "[Atoms]");
  need(!file.shells.empty(), "basis, [GTO]");
  need(!file.orbitals.empty(), "orbitals, [MO]");
  const int last = std::ranges::max(file.shells, {}, &Shell::center).center;
  if (last >= std::ssize(file.centers))
    throw bad_input("{}: [GTO] has shells for atom {}, but [Atoms] lists only {}", file.name, last + 1,
                    file.centers.size());
}

}  // namespace

int Molden::functions() const {
  int count = 0;
  for (const Shell& shell : shells) count = std::min(count + shell.functions(), most_functions + 1);
  return count;
}

Molden read_molden(const Files& files, const std::string& name) {
  if (files.open(name)->size() > most_file_bytes)
    throw bad_input("{} is larger than 2 GB: export fewer virtual orbitals", name);
  auto [file, tags] = read_sections(files, name);
  check_sections(file);
  settle_purity(file, tags);
  if (file.functions() > most_functions)
    throw bad_input("{}: a basis may have at most {} functions", name, most_functions);
  drop_unfinished_orbital(file);
  return std::move(file);
}

}  // namespace traygrid::md::fields
