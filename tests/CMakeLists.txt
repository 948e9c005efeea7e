find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB test_sources CONFIGURE_DEPENDS library/*.cpp)
add_executable(library_tests ${test_sources})
target_link_libraries(library_tests PRIVATE spillpoint_text GTest::gtest_main)
# The naive twins must run quickly enough, but compile time matters more than the last of it.
target_compile_options(library_tests PRIVATE -O1)
gtest_discover_tests(library_tests DISCOVERY_TIMEOUT 60)
