# A user's project in C alone.
cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES C)

find_package(gnn 0.1 REQUIRED COMPONENTS c)
add_executable(forces_from_c forces_from_c.c)
target_link_libraries(forces_from_c PRIVATE gnn::c)
