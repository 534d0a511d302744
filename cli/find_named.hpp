#pragma once

#include "cli/session.hpp"
#include "common/base/text.hpp"

namespace traygrid::cli {

// The item of a list whose number is `word`, or else all that have it as their name.
template <typename Item>
std::vector<Item> find_named(Session& session, const std::string& list, const std::string& word) {
  std::vector<Item> numbered;
  std::vector<Item> named;
  session.for_each_page<Item>('/' + list, [&](const std::vector<Item>& items) {
    for (const Item& item : items) {
      if (std::to_string(item.id.value) == word) numbered.push_back(item);
      if (item.name == word || item.name == trim(word)) named.push_back(item);
    }
  });
  if (numbered.empty() && named.empty())
    throw not_found("none of the {0} has the number or name '{1}'; 'traygrid {0}' lists them", list, word);
  return numbered.empty() ? named : numbered;
}

}  // namespace traygrid::cli
