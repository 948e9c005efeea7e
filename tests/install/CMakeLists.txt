# A user's project. With -Drepository=URL it fetches the library, and otherwise it finds it.
cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES CXX)

if(repository)
  include(FetchContent)
  FetchContent_Declare(spillpoint GIT_REPOSITORY ${repository} GIT_TAG ${commit})
  FetchContent_MakeAvailable(spillpoint)
else()
  find_package(spillpoint 0.1 REQUIRED)
endif()

file(READ ${page} text)
string(REGEX REPLACE ".*```cpp\n([^`]*)```.*" "\\1" program "${text}")
file(CONFIGURE OUTPUT main.cpp CONTENT "${program}")
add_executable(user ${CMAKE_CURRENT_BINARY_DIR}/main.cpp)
target_link_libraries(user PRIVATE spillpoint::spillpoint)
