cmake_minimum_required(VERSION 3.25)
project(centres LANGUAGES CXX)

find_package(Traygrid REQUIRED COMPONENTS readers)
traygrid_plugin(centres SOURCES centres.cpp LIBRARIES Traygrid::readers)
