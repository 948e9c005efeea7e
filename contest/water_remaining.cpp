// Water Remaining. Over each section the water settles at the lower of two rims: the highest floor
// at or left of it, and the highest at or right of it. In depths, the highest floor is the
// smallest. Linear time.
#include <algorithm>
#include <cstdio>
#include <vector>

int main() {
  int sections = 0;
  while (std::scanf("%d", &sections) == 1 && sections > 0) {
    std::vector<long long> depths(sections);
    for (long long& depth : depths) {
      if (std::scanf("%lld", &depth) != 1) return 1;
    }

    std::vector<long long> right_rims = depths;
    for (int i = sections - 2; i >= 0; --i) {
      right_rims[i] = std::min(right_rims[i], right_rims[i + 1]);
    }

    long long water = 0;
    long long left_rim = depths[0];
    for (int i = 0; i < sections; ++i) {
      left_rim = std::min(left_rim, depths[i]);
      water += depths[i] - std::max(left_rim, right_rims[i]);
    }
    std::printf("%lld\n", water);
  }
}
