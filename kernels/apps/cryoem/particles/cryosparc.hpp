// cryoSPARC's .cs files. One is read by translating it into a STAR file, so that all else is done once.
#pragma once

#include "common/base/error.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::cryoem {

bool is_cryosparc_file(const Files& files, const std::string& name);

// The same files, but that `name` reads as the STAR file of its particles.
class CryosparcAsStar final : public Files, private Outputs {
 public:
  CryosparcAsStar(const Files& files, std::string name);

  // The same error, naming the particle in place of a line of the STAR file.
  Error by_particle(const Error& error) const;

  bool is_file(const std::string& name) const override { return files_.is_file(name); }
  bool is_folder(const std::string& name) const override { return files_.is_folder(name); }
  std::vector<std::string> list(const std::string& folder) const override { return files_.list(folder); }
  std::unique_ptr<Source> open(const std::string& name) const override;
  std::string full_name(const std::string& name) const override { return files_.full_name(name); }
  std::string working_folder() const override { return files_.working_folder(); }

 private:
  void append(const std::string& name, std::span<const std::byte> bytes) override;

  const Files& files_;
  std::string name_;
  std::string star_;
};

}  // namespace traygrid::cryoem
