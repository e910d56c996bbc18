cmake_minimum_required(VERSION 3.22)
project(shapes C)
enable_testing()

add_library(shapes shapes.c)
add_executable(test_shapes test_shapes.c)
target_link_libraries(test_shapes shapes)

add_test(NAME area.of_a_square COMMAND test_shapes square)
add_test(NAME area.of_a_triangle COMMAND test_shapes triangle)
add_test(NAME volume.of_a_cube COMMAND test_shapes cube)
