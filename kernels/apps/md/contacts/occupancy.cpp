#include "kernels/apps/md/contacts/occupancy.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "common/base/text.hpp"
#include "kernels/apps/md/shared/tables.hpp"

namespace traygrid::md::contacts {
namespace {

constexpr std::size_t most_loose_residues = 1000;

// The most numerous go first, until few enough residues outside proteins and nucleic acids are left.
std::set<std::string> names_to_pool(const Structure& structure, const Selection& atoms) {
  std::map<std::string, std::size_t> counts;
  std::size_t loose = 0;
  int last_residue = -1;
  for (const int index : atoms) {
    const Atom& atom = structure.atoms[index];
    if (is_polymer(atom) || std::exchange(last_residue, atom.residue) == atom.residue) continue;
    ++counts[atom.residue_name];
    ++loose;
  }
  std::set<std::string> names;
  while (loose > most_loose_residues) {
    const auto commonest =
        std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; });
    names.insert(commonest->first);
    loose -= std::exchange(commonest->second, 0);
  }
  return names;
}

}  // namespace

Tallies::Entry& Tallies::entry_of(const Tally& tally) {
  if (tally.first >= std::ssize(rows_)) rows_.resize(tally.first + 1);
  std::vector<Entry>& row = rows_[tally.first];
  const auto place = std::ranges::lower_bound(row, tally.second, {}, &Entry::second);
  return place != row.end() && place->second == tally.second ? *place : *row.insert(place, {tally.second});
}

void Tallies::add_to_frame(std::uint64_t frame, std::span<const Tally> tallies) {
  for (const Tally& tally : tallies) {
    Entry& entry = entry_of(tally);
    entry.frames += std::exchange(entry.last_frame, frame) == frame ? 0 : 1;
    entry.pairs += tally.pairs;
  }
}

void Tallies::add(std::span<const Tally> tallies) {
  for (const Tally& tally : tallies) {
    Entry& entry = entry_of(tally);
    entry.frames += tally.frames;
    entry.pairs += tally.pairs;
  }
}

std::vector<Tally> Tallies::sorted() const {
  std::vector<Tally> tallies;
  for (int first = 0; first < std::ssize(rows_); ++first) {
    for (const Entry& entry : rows_[first])
      tallies.push_back({first, entry.second, entry.frames, entry.pairs});
  }
  return tallies;
}

Labels label_residues(System& system, const Selection& atoms, std::vector<int>& rows) {
  const Structure& structure = system.structure;
  const std::set<std::string> pooled = names_to_pool(structure, atoms);
  const auto is_pooled = [&](int index) {
    return !is_polymer(structure.atoms[index]) && pooled.contains(structure.atoms[index].residue_name);
  };
  Selection labelled = atoms;
  std::erase_if(labelled, is_pooled);
  const ResidueColumns columns(structure, labelled);
  const std::string empty_cells(std::ranges::count(columns.further_header(), ','), ',');
  Labels labels{.further_header = columns.further_header("1") + columns.further_header("2")};
  std::map<std::string, int> rows_of_names;
  rows.resize(structure.atoms.size());
  int last_residue = -1;
  for (const int index : atoms) {
    const Atom& atom = structure.atoms[index];
    const auto next_row = static_cast<int>(labels.rows.size());
    if (is_pooled(index)) {
      rows[index] = rows_of_names.try_emplace(atom.residue_name, next_row).first->second;
      if (rows[index] == next_row) labels.rows.push_back({',' + csv_cell(atom.residue_name), empty_cells});
    } else {
      if (std::exchange(last_residue, atom.residue) != atom.residue)
        labels.rows.push_back({ResidueColumns::cells(atom), columns.further_cells(atom)});
      rows[index] = static_cast<int>(labels.rows.size()) - 1;
    }
  }
  if (!pooled.empty()) {
    system.warnings.push_back(
        fmt::format("the occupancy takes all residues named {} as one, without a resid; selecting at most {} "
                    "residues besides proteins and nucleic acids keeps them apart",
                    excerpt(fmt::to_string(fmt::join(pooled, ", "))), most_loose_residues));
  }
  return labels;
}

std::string occupancy_table(const Labels& labels, std::span<const Tally> tallies, std::uint64_t frames) {
  std::string table = fmt::format("{},{},occupancy,mean_pairs{}\n", ResidueColumns::header("1"),
                                  ResidueColumns::header("2"), labels.further_header);
  const auto mean = [&](std::uint64_t count) {
    return static_cast<double>(count) / static_cast<double>(frames);
  };
  for (const Tally& tally : tallies) {
    const Labels::Row& first = labels.rows.at(tally.first);
    const Labels::Row& second = labels.rows.at(tally.second);
    table += fmt::format("{},{},{:.7g},{:.7g}{}{}\n", first.cells, second.cells, mean(tally.frames),
                         mean(tally.pairs), first.further_cells, second.further_cells);
  }
  return table;
}

}  // namespace traygrid::md::contacts
