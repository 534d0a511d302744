# A project of its own: it needs an installed Traygrid, and nothing of its source.
cmake_minimum_required(VERSION 3.25)
project(sudoku LANGUAGES CXX)

find_package(Traygrid REQUIRED)
traygrid_plugin(sudoku SOURCES sudoku.cpp KERNELS units.h sudoku.cl)
