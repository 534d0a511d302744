// Only Boost's headers are at hand for Windows, so its URL library is compiled here.
#include <boost/url/src.hpp>
