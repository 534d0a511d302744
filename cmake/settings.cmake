# Compiler settings that every target shares, and the function that declares a library with them.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2") # Assertions stay on.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/traygrid)

# The libraries that a package brings lie in these folders. Unlike a RUNPATH, an RPATH also finds those that they need in
# turn. The portable build's find their own, and must not be offered to a GPU's driver.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/traygrid" "$ORIGIN/../lib/traygrid-master")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
if(LINUX AND CMAKE_CROSSCOMPILING)
  add_link_options(LINKER:--enable-new-dtags)
elseif(LINUX)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
  add_link_options(LINKER:--disable-new-dtags)
endif()

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition -fpch-preprocess)
# The compiler need not collect its garbage below half a gigabyte, which saves about a twentieth of its time.
add_compile_options(-pipe --param=ggc-min-heapsize=524288)
# A precompiled header serves only files that agree with it on these, so all have them.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>)
if(LINUX)
  add_compile_options(-fPIC)
endif()
include_directories(${PROJECT_SOURCE_DIR})
set(TRAYGRID_PORTABLE_HEADER ${PROJECT_SOURCE_DIR}/kernels/devices/gpu/portable.h)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER
    ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
  set(TRAYGRID_NVCC_LAUNCHER ${PROJECT_SOURCE_DIR}/scripts/cached-nvcc)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
if(CMAKE_CROSSCOMPILING)
  # The toolchain's script has gathered the libraries, without their CMake packages.
  include_directories(SYSTEM ${CMAKE_PREFIX_PATH}/include)
  link_directories(${CMAKE_PREFIX_PATH}/lib)
  foreach(library Boost::headers Boost::url CLI11::CLI11 doctest::doctest Eigen3::Eigen fmt::fmt
      nlohmann_json::nlohmann_json pugixml::pugixml spdlog::spdlog toml_headers)
    add_library(${library} INTERFACE IMPORTED)
  endforeach()
  target_link_libraries(Boost::url INTERFACE $<$<PLATFORM_ID:Linux>:boost_url>)
  target_link_libraries(fmt::fmt INTERFACE fmt)
  target_link_libraries(pugixml::pugixml INTERFACE pugixml)
  target_compile_definitions(spdlog::spdlog INTERFACE SPDLOG_FMT_EXTERNAL)
else()
  find_package(pugixml REQUIRED)
  set(Boost_USE_STATIC_LIBS ON) # A worker that updates itself cannot install a further library.
  find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS url)
  find_package(Eigen3 REQUIRED)
  find_package(CLI11 REQUIRED)
  find_package(fmt REQUIRED)
  find_package(nlohmann_json REQUIRED)
  find_package(spdlog REQUIRED)
  # Its headers are used alone, as for Windows, so that the programs need no further library.
  find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
  add_library(toml_headers INTERFACE IMPORTED)
  target_include_directories(toml_headers INTERFACE ${TOML_INCLUDE_DIR})
endif()
if(WIN32)
  include(${CMAKE_CURRENT_LIST_DIR}/windows.cmake)
endif()

# Adds sources to a target. Files named *_linux.* and *_windows.* are built for their own system alone.
function(traygrid_sources target)
  if(WIN32)
    list(FILTER ARGN EXCLUDE REGEX "_linux\\.")
  else()
    list(FILTER ARGN EXCLUDE REGEX "_windows\\.")
  endif()
  target_sources(${target} PRIVATE ${ARGN})
endfunction()

# The standard headers, compiled once for all targets.
file(CONFIGURE OUTPUT standard_headers.cpp CONTENT "")
add_library(standard_headers OBJECT ${PROJECT_BINARY_DIR}/standard_headers.cpp)
target_precompile_headers(standard_headers PRIVATE
  <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory> <optional> <set> <string> <utility>
  <variant> <vector>)

function(traygrid_library name)
  add_library(${name} STATIC)
  traygrid_sources(${name} ${ARGN})
  target_precompile_headers(${name} REUSE_FROM standard_headers)
endfunction()

# A program whose `main` reads the command line and calls into `library`.
function(traygrid_program name library)
  add_executable(${name})
  traygrid_sources(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library} CLI11::CLI11)
  target_precompile_headers(${name} REUSE_FROM standard_headers)
  # The option parser is slow to optimise. But the linker takes this file's copies of std::string's functions.
  target_compile_options(${name} PRIVATE -O1)
  install(TARGETS ${name})
endfunction()
