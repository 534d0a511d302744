add_library(run_app STATIC run_app.cpp)
target_link_libraries(run_app PUBLIC traygrid_kernels)

add_subdirectory(devices)
add_subdirectory(plugin)
add_subdirectory(formats)
add_subdirectory(fbp)
add_subdirectory(cryoem)
add_subdirectory(md)
add_subdirectory(pet)

traygrid_test(kernels SOURCES local_files_test.cpp LIBRARIES traygrid_kernels)
traygrid_test(kit SOURCES kit_test.cpp feed_test.cpp spreading_test.cpp LIBRARIES run_app)
target_compile_definitions(test-kit PRIVATE TRAYGRID_BUILT_IN)
