// Statistics. No day may end above any day before it, so each count must come down to the smallest
// so far, and that is enough. Linear time, constant memory.
#include <algorithm>
#include <climits>
#include <cstdio>

int main() {
  int days = 0;
  if (std::scanf("%d", &days) != 1) return 1;

  long long smallest = LLONG_MAX;
  long long lowering = 0;
  for (int day = 0; day < days; ++day) {
    long long count = 0;
    if (std::scanf("%lld", &count) != 1) return 1;
    smallest = std::min(smallest, count);
    lowering += count - smallest;
  }
  std::printf("%lld\n", lowering);
}
