set(GTEST_SOURCE "" CACHE PATH "GoogleTest's source, for a system that has no build of it")
if(GTEST_SOURCE)
  set(BUILD_GMOCK OFF CACHE BOOL "")
  add_subdirectory(${GTEST_SOURCE} googletest EXCLUDE_FROM_ALL)
else()
  find_package(GTest REQUIRED)
endif()
include(GoogleTest)

file(GLOB test_sources CONFIGURE_DEPENDS library/*.cpp)
add_executable(library_tests ${test_sources})
target_include_directories(library_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(library_tests PRIVATE spillpoint GTest::gtest_main)
if(SPILLPOINT_COMMAND)
  file(GLOB text_sources CONFIGURE_DEPENDS text/*.cpp)
  target_sources(library_tests PRIVATE ${text_sources})
  target_link_libraries(library_tests PRIVATE spillpoint_text)
endif()
# Most of a test's compile time goes into the headers and templates that the others use too.
set_target_properties(library_tests PROPERTIES UNITY_BUILD ${SPILLPOINT_UNITY}
  UNITY_BUILD_BATCH_SIZE 9)
# The naive twins must run quickly enough, but compile time matters more than the last of it.
target_compile_options(library_tests PRIVATE -O1)
gtest_discover_tests(library_tests DISCOVERY_TIMEOUT 60)

# The program in the manual is a test too.
set(page ${PROJECT_SOURCE_DIR}/docs/library.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX REPLACE ".*```cpp\n([^`]*)```.*" "\\1" program "${text}")
file(CONFIGURE OUTPUT manual.cpp CONTENT "${program}")
add_executable(manual_example ${CMAKE_CURRENT_BINARY_DIR}/manual.cpp)
target_link_libraries(manual_example PRIVATE spillpoint::spillpoint)
add_test(NAME Manual.TheLibraryExampleRuns COMMAND manual_example)

# scripts/test-port compares what this prints on other processors and systems.
add_executable(digests digests.cpp)
target_link_libraries(digests PRIVATE spillpoint::spillpoint)
target_compile_options(digests PRIVATE -O0)

if(NOT SPILLPOINT_COMMAND)
  return()
endif()

# Other builds compile the fuzz targets too, so that they cannot rot.
foreach(reader table integers text_grid)
  if(SPILLPOINT_FUZZ)
    add_executable(fuzz_${reader} fuzz/${reader}.cpp)
    target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${reader} OBJECT fuzz/${reader}.cpp)
    target_compile_options(fuzz_${reader} PRIVATE -O0)
  endif()
  target_link_libraries(fuzz_${reader} PRIVATE spillpoint_text)
endforeach()
