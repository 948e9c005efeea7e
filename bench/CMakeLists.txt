add_library(ours MODULE ours.cpp)
target_link_libraries(ours PRIVATE spillpoint)

# The exact search for the least cut lives in a test, which records how close the carve comes.
find_package(GTest REQUIRED)
add_executable(least_cut ${PROJECT_SOURCE_DIR}/tests/library/least_cut_test.cpp)
target_link_libraries(least_cut PRIVATE spillpoint_text GTest::gtest_main)

# RichDEM is under the GPL. It is only ever built here, on the machine that runs the benchmark.
set(RICHDEM_SOURCE "" CACHE PATH "RichDEM's C++ library, which bench/run downloads")
add_library(richdem MODULE richdem.cpp ${RICHDEM_SOURCE}/src/richdem.cpp)
target_include_directories(richdem SYSTEM PRIVATE ${RICHDEM_SOURCE}/include)
target_compile_definitions(richdem PRIVATE RICHDEM_NO_PROGRESS)

set_target_properties(ours richdem PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET default)
