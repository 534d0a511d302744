// Describes the types of common/base that appear in messages.
#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include "common/base/app_description.hpp"
#include "common/base/backend.hpp"
#include "common/base/table.hpp"

namespace traygrid {

BOOST_DESCRIBE_ENUM(Backend, cuda, opencl, openmp, serial)
BOOST_DESCRIBE_STRUCT(ComputePath, (),
                      (backend, ordinal, device, gpu, identity, memory_bytes, gflops, problem, maker))
BOOST_DESCRIBE_ENUM(Option::Type, file, file_or_text, text, choice, number, integer, flag, words)
BOOST_DESCRIBE_ENUM(Option::Form, plain, list, range)
BOOST_DESCRIBE_STRUCT(Option, (),
                      (name, type, placeholder, help, positional, required, fallback, choices, form, least,
                       most))
BOOST_DESCRIBE_STRUCT(AppDescription, (), (name, version, summary, examples, options))
BOOST_DESCRIBE_STRUCT(Table, (), (columns, rows))

}  // namespace traygrid
