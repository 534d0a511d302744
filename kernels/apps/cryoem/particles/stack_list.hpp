// The stacks of a file of particles. Each is opened once, for its header, and closed again.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/apps/cryoem/particles/dataset.hpp"
#include "kernels/apps/cryoem/particles/stack_finder.hpp"

namespace traygrid::cryoem {

struct StackFacts {
  Stack stack;
  int images = 0;
  double pixel_angstroms = 0;  // 0 if the header does not say.

  // Throws bad_input unless the file is whole, and its images are square and within the limits.
  static StackFacts of(const Files& files, const std::string& name);
};

class StackList {
 public:
  struct Place {
    int stack = 0;
    int image = 0;
  };

  StackList(const Files& files, const std::string& star_name) : files_(files), finder_(files, star_name) {}

  // Throws bad_input if there is no such image.
  Place locate(std::string_view image_name);

  const std::vector<StackFacts>& stacks() const { return stacks_; }

 private:
  struct Known {
    int index = 0;
    std::string path;  // As the STAR file first had it.
    bool has_moved = false;
  };

  int add(const std::string& path);

  const Files& files_;
  StackFinder finder_;
  std::vector<StackFacts> stacks_;
  std::map<std::string, int, std::less<>> by_path_;
  std::map<std::string, Known> by_identity_;
};

}  // namespace traygrid::cryoem
