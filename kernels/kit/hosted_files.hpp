// The files of files.hpp, on top of the C interface.
#pragma once

#include "common/base/error_class.hpp"
#include "kernels/kit/files.hpp"
#include "kernels/kit/plugin.h"

namespace tg {

using traygrid::FileExtent;
using traygrid::Files;
using traygrid::Outputs;
using traygrid::Source;

// It says that a step would fail anywhere. After any other exception, the step is tried again.
struct BadInput : traygrid::Error {
  explicit BadInput(const std::string& message) : Error(Kind::bad_input, message) {}
};

namespace detail {

inline void check(const tg_host* host, tg_status status) {
  if (status == TG_BAD_INPUT) throw BadInput(host->last_error());
  if (status != TG_OK) throw traygrid::Error(traygrid::Error::Kind::unavailable, host->last_error());
}

// The step that is under way.
struct Link {
  const tg_host* host = nullptr;
  tg_step* step = nullptr;

  // Calls one of the host's functions on the step, and throws if that fails.
  template <typename Function, typename... Arguments>
  void call(Function tg_host::*function, Arguments... arguments) const {
    check(host, (host->*function)(step, arguments...));
  }
};

class HostedSource final : public Source {
 public:
  HostedSource(const Link& link, std::int32_t place, const std::string& name) : host_(link.host) {
    tg_file* file = nullptr;
    link.call(&tg_host::open_file, place, name.c_str(), &file, &size_);
    file_.reset(file);
  }

  std::uint64_t size() const override { return size_; }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    check(host_, host_->read_file(file_.get(), offset, bytes.data(), bytes.size()));
  }

 private:
  const tg_host* host_;
  std::unique_ptr<tg_file, void (*)(tg_file*)> file_{nullptr, host_->close_file};
  std::uint64_t size_ = 0;
};

class HostedFiles final : public Files, public Outputs {
 public:
  // `link` may move on from step to step.
  HostedFiles(const Link& link, std::int32_t place) : link_(link), place_(place) {}

  bool is_file(const std::string& name) const override { return entry(name) == TG_FILE_ENTRY; }
  bool is_folder(const std::string& name) const override { return entry(name) == TG_FOLDER_ENTRY; }
  std::vector<std::string> list(const std::string& folder) const override {
    return gather(&tg_host::list_folder, folder);
  }
  std::unique_ptr<Source> open(const std::string& name) const override {
    return std::make_unique<HostedSource>(link_, place_, name);
  }
  std::string full_name(const std::string& name) const override {
    return gather(&tg_host::full_name, name)[0];
  }
  std::string working_folder() const override {
    return link_.host->value(link_.step, TG_FACT, "working_folder", 0);
  }

  void append(const std::string& name, std::span<const std::byte> bytes) override {
    link_.call(&tg_host::append, name.c_str(), bytes.data(), bytes.size());
  }
  void place_in_output(const std::string& name, const std::string& whole, std::uint64_t offset) override {
    link_.call(&tg_host::place_in_output, name.c_str(), whole.c_str(), offset);
  }
  void reserve_output(const std::string& whole, std::uint64_t first, std::uint64_t end) override {
    link_.call(&tg_host::reserve_output, whole.c_str(), first, end);
  }

 private:
  std::int32_t entry(const std::string& name) const {
    std::int32_t found = TG_NO_ENTRY;
    link_.call(&tg_host::find_entry, place_, name.c_str(), &found);
    return found;
  }

  std::vector<std::string> gather(decltype(&tg_host::list_folder) function, const std::string& name) const {
    std::vector<std::string> texts;
    const tg_taker take = [](void* all, const char* text) {
      static_cast<decltype(&texts)>(all)->emplace_back(text);
    };
    link_.call(function, place_, name.c_str(), take, &texts);
    return texts;
  }

  const Link& link_;
  std::int32_t place_;
};

}  // namespace detail
}  // namespace tg
