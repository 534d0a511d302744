# What the build for Windows adds to settings.cmake.

# GCC for Windows does not align the stack for AVX, so its aligned moves would crash.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-muse-unaligned-vector-move,-mbig-obj>)
# It also counts on the registers that its own copy of an inline function leaves alone, though the linker may
# keep a copy from another file.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-ipa-ra>)
add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN UNICODE _USE_MATH_DEFINES)
# GCC 12's own semaphore can miss a wake-up where there is no futex, and then ~stop_callback hangs.
add_compile_definitions(_GLIBCXX_USE_POSIX_SEMAPHORE=1)
add_link_options(-s LINKER:--stack,8388608 LINKER:--no-insert-timestamp) # As large a stack as on Linux.

file(GLOB dlls ${TRAYGRID_WINDOWS_LIBRARIES}/bin/*.dll)
file(COPY ${dlls} DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
install(FILES ${dlls} TYPE BIN)

# Every program gets the manifest and the code that runs before `main`.
enable_language(RC)
set(os ${PROJECT_SOURCE_DIR}/common/os)
add_library(traygrid_startup OBJECT ${os}/startup_windows.cpp ${os}/program.rc)
set_source_files_properties(${os}/program.rc PROPERTIES OBJECT_DEPENDS ${os}/program.manifest)
add_library(traygrid_every_program INTERFACE)
target_sources(traygrid_every_program INTERFACE
  $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:traygrid_startup>>)
link_libraries(traygrid_every_program)
