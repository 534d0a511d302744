// The files that --flat, --dark and --angles name. They too may come, or grow, while the scan is written.
#pragma once

#include "cli/live/growing_scan.hpp"

namespace traygrid::cli {

class NamedInputs {
 public:
  // Throws bad_input for a FIRST:LAST that no scan can have.
  explicit NamedInputs(const std::map<std::string, std::string>& app_options);

  std::vector<std::string> places() const;
  // These are the files and folders of the flats and the darks.
  std::vector<std::string> field_places() const;
  // This is --angles, if it is FIRST:LAST.
  const std::optional<std::string>& angle_range() const { return angle_range_; }

  // Reads and sends what is new, and puts it in place of what the scan has itself. Returns why any of them
  // cannot be had now.
  std::string look(FrameSender& sender, Sighting& seen);

 private:
  struct Input {
    FileAndPath place;
    Stamps stamps;
    std::chrono::steady_clock::time_point stamped_at;
    bool is_read = false;
    std::string fault;

    // Calls `read` if the input has changed and come to rest. Returns why it cannot be had now.
    std::string refresh(bool waits_for_writers, const std::function<void()>& read);
  };
  struct Fields {
    Input input;
    fbp::Role role;
    std::vector<int> frames;
    std::vector<int> places;
  };

  static void send(Fields& fields, FrameSender& sender);

  std::vector<Fields> fields_;
  std::optional<Input> angle_file_;
  fbp::AngleList angles_;
  std::optional<std::string> angle_range_;
};

}  // namespace traygrid::cli
