cmake_minimum_required(VERSION 3.21)
project(spillpoint VERSION 0.1.0 LANGUAGES CXX)

option(SPILLPOINT_COMMAND "Build the spillpoint command" ${PROJECT_IS_TOP_LEVEL})
option(SPILLPOINT_TESTS "Build the tests" OFF)
option(SPILLPOINT_BENCH "Build the benchmark's programs" OFF)
option(SPILLPOINT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A fused multiply-add rounds differently, and results must not depend on the processor.
add_compile_options(-Wall -Wextra -ffp-contract=off)
if(SPILLPOINT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(Threads REQUIRED)
find_package(hwy 1.0 REQUIRED)

file(GLOB library_sources CONFIGURE_DEPENDS src/support/*.cpp src/profile/*.cpp src/terrain/*.cpp)
add_library(spillpoint STATIC ${library_sources})
add_library(spillpoint::spillpoint ALIAS spillpoint)
target_compile_features(spillpoint PUBLIC cxx_std_20)
target_include_directories(spillpoint PUBLIC include PRIVATE src)
# Highway's headers only; src/support/target.hpp says why.
target_include_directories(spillpoint SYSTEM PRIVATE
  $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(spillpoint PRIVATE Threads::Threads)
