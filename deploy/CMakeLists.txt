# What an installation holds beside its programs. The build folder gets share/traygrid too, so that it is one.
set(share ${PROJECT_BINARY_DIR}/share/traygrid)
file(CONFIGURE OUTPUT ${share}/version CONTENT "${PROJECT_VERSION}\n")
install(DIRECTORY ${share} DESTINATION share USE_SOURCE_PERMISSIONS)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION share/doc/traygrid)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/traygrid)
if(WIN32)
  return()
endif()

if(CMAKE_CROSSCOMPILING)
  file(CONFIGURE OUTPUT ${share}/portable CONTENT "These programs need only glibc 2.28.\n")
endif()
foreach(file setup systemd/user/traygrid-worker.service desktop/traygrid-tray.desktop desktop/traygrid-worker.desktop)
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${share}/${name} COPYONLY)
endforeach()
install(DIRECTORY systemd/system systemd/user DESTINATION lib/systemd)
foreach(program traygrid traygrid-master traygrid-worker)
  install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ${program})
endforeach()
install(FILES ${share}-master/traygrid-setup.exe ${share}-master/traygrid-${PROJECT_VERSION}-py3-none-win_amd64.whl
  DESTINATION share/traygrid-master OPTIONAL)

# The master in the build folder serves these. A package makes its own.
find_program(python python3)
if(python AND NOT CMAKE_CROSSCOMPILING)
  file(GLOB_RECURSE python_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/src/*.py)
  set(wheel ${share}-master/traygrid-${PROJECT_VERSION}-py3-none-any.whl)
  add_custom_command(OUTPUT ${wheel} COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/wheels.py ${PROJECT_BINARY_DIR}
    DEPENDS wheels.py ${python_sources} ${PROJECT_SOURCE_DIR}/python/pyproject.toml traygrid traygrid-master
      traygrid-worker traygrid-agent traygrid-runner traygrid-app-runner traygrid-sensor traygrid-tray traygrid_opencl)
  add_custom_target(wheels ALL DEPENDS ${wheel})
endif()
