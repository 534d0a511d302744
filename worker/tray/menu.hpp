// What the tray shows, as a pure function of the worker's status.
#pragma once

#include "worker/idle/control.hpp"

namespace traygrid::tray {

// An item with no label is a separator, and one that does nothing is a line of text.
struct Item {
  std::string label;
  std::optional<idle::Request> request;
  std::string url;
  std::optional<bool> chosen;  // Set for one of several choices.
  bool visible = true;
  std::vector<Item> items;

  bool is_enabled() const { return request || !url.empty() || !items.empty(); }
};

struct View {
  idle::State state = idle::State::offline;
  // It always has the same shape, so that a click on a menu that is out of date still means what it says.
  Item menu;
};

// `status.rules` is empty if no worker answers. `notice` says why the last click came to nothing.
View view_of(const idle::Status& status, const std::string& notice);

// The state in a word, for the tool tip.
const char* tip_of(idle::State state);

}  // namespace traygrid::tray
