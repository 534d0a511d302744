cmake_minimum_required(VERSION 3.25)
project(@name@ LANGUAGES CXX)

find_package(Traygrid REQUIRED HINTS "@installation@")
traygrid_plugin(${PROJECT_NAME} SOURCES app.cpp KERNELS kernels.cl)
