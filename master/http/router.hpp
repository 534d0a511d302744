#pragma once

#include "master/http/routes.hpp"

namespace traygrid::http {

// Finds the request's route and checks its token, before any of its body is read.
std::variant<Response, std::shared_ptr<Exchange>> admit(Grid& grid, Request request);

}  // namespace traygrid::http
