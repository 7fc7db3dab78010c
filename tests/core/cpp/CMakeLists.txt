cmake_minimum_required(VERSION 3.20...4.0)
project(test_embed LANGUAGES CXX)

find_package(isofactor REQUIRED)

add_executable(test_embed test_embed.cpp)
target_link_libraries(test_embed PRIVATE isofactor::core)

enable_testing()
foreach(name IN ITEMS methods flat_axes storage equal_rows threads poll no_memory bad_rows bad_options)
  add_test(NAME ${name} COMMAND test_embed ${name})
endforeach()
