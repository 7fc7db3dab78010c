cmake_minimum_required(VERSION 3.20...4.0)
project(unroll LANGUAGES CXX)

find_package(isofactor 0.2 REQUIRED)

add_executable(unroll unroll.cpp)
target_link_libraries(unroll PRIVATE isofactor::core)

enable_testing()
add_test(NAME unroll COMMAND unroll)
