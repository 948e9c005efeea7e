#include "properties.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  spillpoint::tests::check_text_grid({bytes, size});
  return 0;
}
