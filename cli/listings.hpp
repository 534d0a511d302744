// Prints the master's lists, as tables or as JSON.
#pragma once

#include "cli/session.hpp"
#include "cli/terminal/output.hpp"

namespace traygrid::cli {

template <typename Item>
struct Listing {
  std::string target;
  Cells heads;
  std::function<Cells(const Item&)> row;
  std::string if_empty;
};

// Page by page, so that a million packs take no more memory than a thousand.
template <typename Item>
void print_pages(const auto& for_each_page, const Listing<Item>& listing, bool as_json) {
  bool first = true;
  for_each_page([&](const std::vector<Item>& items) {
    std::string text;
    std::vector<Cells> rows;
    for (const Item& item : items) {
      if (as_json) text += (first ? "[\n" : ",\n") + to_json(item);
      if (!as_json && first) rows.push_back(listing.heads);
      if (!as_json) rows.push_back(listing.row(item));
      first = false;
    }
    print(text + format_table(rows));
  });
  if (as_json) print(first ? "[]\n" : "\n]\n");
  if (!as_json && first) say_line(listing.if_empty);
}

template <typename Item>
void print_listing(auto&& session, const Listing<Item>& listing, bool as_json) {
  print_pages([&](const auto& take) { session.template for_each_page<Item>(listing.target, take); }, listing,
              as_json);
}

std::string describe_packs(const PackCounts& packs);

}  // namespace traygrid::cli
