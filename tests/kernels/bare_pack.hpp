// A pack without files, for code that needs only an app's kernels and a device.
#pragma once

#include "kernels/host/table.hpp"
#include "kernels/kit/pack.hpp"

namespace traygrid {

struct BarePack {
  BarePack(const Library& app, Device& device) : kernels(device, app.kernels) {
    step.add_device(kernels);
    session.link = {&throwing_host(), &step};
  }

  GpuKernels kernels;
  tg_step step;
  tg::detail::Session session;
  tg::Pack pack{session};
};

}  // namespace traygrid
