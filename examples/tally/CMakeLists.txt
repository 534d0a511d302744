cmake_minimum_required(VERSION 3.25)
project(tally LANGUAGES CXX)

find_package(Traygrid REQUIRED)
traygrid_plugin(tally SOURCES tally.cpp)
