#pragma once

#include "master/http/message.hpp"

namespace traygrid::http {

// Compresses the reply as it goes out, if the request allows that and asks for the whole of it.
Response gzipped(Response response, const Request& request);

}  // namespace traygrid::http
