# The command carries the part of the Python package that makes environments, as a ZIP file.
set(package ${PROJECT_SOURCE_DIR}/python/src/traygrid)
file(GLOB_RECURSE sources RELATIVE ${package} CONFIGURE_DEPENDS ${package}/_environments/*.py)
list(APPEND sources _console.py _errors.py _quantities.py _net/__init__.py _net/access.py)
list(TRANSFORM sources PREPEND ${package}/ OUTPUT_VARIABLE paths)
set(zip ${CMAKE_CURRENT_BINARY_DIR}/environments.zip)
add_custom_command(
  OUTPUT ${zip}
  COMMAND ${CMAKE_COMMAND} -E tar cf ${zip} --format=zip --mtime=2020-01-01 ${sources}
  WORKING_DIRECTORY ${package}
  DEPENDS ${paths}
  VERBATIM)
traygrid_embed(traygrid_cli environments_zip ${zip})
