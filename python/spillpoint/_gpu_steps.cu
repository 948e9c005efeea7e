// The level fill on a GPU, in the steps that _gpu.py launches.
//
// Cells drain into basins, and basins are merged over their lowest passes in Boruvka's rounds, as
// in src/fill but without tiles: O(n log n) work at worst, and close to linear on terrain. FastFlow
// (Jain and others, Computer Graphics Forum 43, 2024) merges basins on a GPU in the same way.
//
// Each step is a function of one index, and its threads may run in any order or all at once. It
// uses no shared memory, barrier or header, so the tests also compile this file as plain C++.

using Word = unsigned int;
using Wide = unsigned long long;

/// A node is first a cell, then a basin, then an ever larger group of basins. Its link is either
/// another node or, with this bit set, the number of its group in the next round.
constexpr Word top = 0x80000000U;
constexpr Word outside = 0;

/// How many cells of a column one thread descends.
constexpr int strip = 8;

/// What _gpu.py says of the cells. Their bits are shifted to the top of a word, whatever their
/// size.
struct Ground {
  Word rows;
  Word columns;
  Word cell_bytes;
  Word infinity;  // Its bits, or zero for integers.
  Word sign;      // The top bit if the cells have a sign.
  Word flip;      // All bits if the cells are measured downward.
  Word open;      // The neighbours that water can reach, clockwise from the east.
  Word nodata_count;
};

/// The way between two nodes, and the key of its height.
struct Pass {
  Word key;
  Word one;
  Word other;
};

/// The number of groups that were started, and of passes that were found or kept.
struct Counts {
  Wide groups;
  Wide passes;
};

__device__ inline Wide thread_index() {
  return Wide{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline Word load_bits(const Ground& ground, const void* cells, Wide cell) {
  if (ground.cell_bytes == 4) return static_cast<const Word*>(cells)[cell];
  if (ground.cell_bytes == 2) return Word{static_cast<const unsigned short*>(cells)[cell]} << 16;
  return Word{static_cast<const unsigned char*>(cells)[cell]} << 24;
}

__device__ inline void store_bits(const Ground& ground, void* cells, Wide cell, Word bits) {
  if (ground.cell_bytes == 4) static_cast<Word*>(cells)[cell] = bits;
  if (ground.cell_bytes == 2) static_cast<unsigned short*>(cells)[cell] = bits >> 16;
  if (ground.cell_bytes == 1) static_cast<unsigned char*>(cells)[cell] = bits >> 24;
}

/// A rank is a key, which is a word in the order of the heights, or -1 for a missing cell.
__device__ inline long long rank_of(const Ground& ground, const Word* nodata, Word bits) {
  if (ground.infinity != 0 && (bits & ~top) > ground.infinity) return -1;
  if (ground.infinity != 0 && bits == top) bits = 0;  // The two zeros are one height.
  for (Word i = 0; i < ground.nodata_count; ++i) {
    if (bits == nodata[i]) return -1;
  }
  return (ground.infinity != 0 && bits > top ? ~bits : bits ^ ground.sign) ^ ground.flip;
}

__device__ inline Word bits_of(const Ground& ground, Word key) {
  key ^= ground.flip;
  return ground.infinity != 0 && key < top ? ~key : key ^ ground.sign;
}

// The neighbours are numbered clockwise from the east, so those from 4 on come earlier in row
// order.
__device__ inline int row_step(int neighbour) {
  return (0x01A9 >> 2 * neighbour & 3) - 1;
}

__device__ inline int column_step(int neighbour) {
  return row_step((neighbour + 2) % 8);
}

/// Turns a set of neighbours so that neighbour `first` becomes neighbour 0.
__device__ inline Word turned(Word neighbours, int first) {
  return (neighbours >> first | neighbours << (8 - first)) & 0xFF;
}

/// Lower neighbours that touch form a group, and a saddle has several groups. Returns one neighbour
/// from each, except from that of `receiver`.
__device__ inline Word further_groups(Word lower, Word open, int receiver) {
  const Word sides = lower & 0x55;
  const Word corners = turned(sides, 7) & turned(sides, 1);
  const Word bridged = turned((lower & open) | (corners & (lower | open)), receiver);
  const Word ends = bridged & ~turned(bridged, 1);
  return turned(ends & (ends - 1), (8 - receiver) % 8);
}

/// Links each cell to its lowest lower neighbour, starts a group at each pit, and lists the passes
/// at saddles. Beyond the edge all is missing, and water that reaches a missing cell is outside.
/// Passes beyond `capacity` are only counted.
extern "C" __global__ void descend(Wide strips, const Ground* described, const Word* nodata,
                                   const void* cells, Word* links, Pass* passes, Wide capacity,
                                   Counts* counts) {
  if (thread_index() >= strips) return;
  const Ground ground = *described;
  const Word index = thread_index();
  const Word first_row = index / ground.columns * strip;
  const Word column = index % ground.columns;

  long long ranks[strip + 2][3];
#pragma unroll
  for (int i = 0; i < 3 * (strip + 2); ++i) {
    const Word y = first_row + i / 3 - 1;
    const Word x = column + i % 3 - 1;
    const bool is_inside = y < ground.rows && x < ground.columns;
    ranks[i / 3][i % 3] =
        is_inside ? rank_of(ground, nodata, load_bits(ground, cells, y * ground.columns + x)) : -1;
  }

  // The strip is counted before it is listed, so that one addition reserves all its places.
  Word pits = 0;
  Wide saddles = 0;  // A byte of neighbours for each cell.
#pragma unroll
  for (int i = 0; i < strip; ++i) {
    if (first_row + i >= ground.rows) break;
    const long long own = ranks[i + 1][1];
    long long lowest = own + 1;
    Word lower = 0;
    Word valid = 0;
    int receiver = 0;
#pragma unroll
    for (int neighbour = 7; neighbour >= 0; --neighbour) {
      const long long rank = ranks[i + 1 + row_step(neighbour)][1 + column_step(neighbour)];
      const bool is_lower = rank < own + (neighbour >= 4);
      lower |= Word{is_lower} << neighbour;
      valid |= Word{rank >= 0} << neighbour;
      if (is_lower && (ground.open >> neighbour & 1) != 0 && rank < lowest) {
        lowest = rank;
        receiver = neighbour;
      }
    }
    const Word cell = (first_row + i) * ground.columns + column;
    if (own < 0 || lowest < 0) {
      links[cell] = top | outside;
    } else if (lowest > own) {
      pits |= 1U << i;
    } else {
      links[cell] = cell + row_step(receiver) * ground.columns + column_step(receiver);
    }
    if (own >= 0 && lowest <= own)
      saddles |= Wide{further_groups(lower, ground.open, receiver) & valid} << 8 * i;
  }

  Word group = pits == 0 ? 0 : atomicAdd(&counts->groups, Wide(__popcll(pits)));
  Wide place = saddles == 0 ? 0 : atomicAdd(&counts->passes, Wide(__popcll(saddles)));
#pragma unroll
  for (int i = 0; i < strip; ++i) {
    const Word cell = (first_row + i) * ground.columns + column;
    if ((pits >> i & 1) != 0) links[cell] = top | ++group;
    for (Word rest = saddles >> 8 * i & 0xFF; rest != 0 && place < capacity; rest &= rest - 1) {
      const int neighbour = __ffs(rest) - 1;
      passes[place++] = {Word(ranks[i + 1][1]), cell,
                         cell + row_step(neighbour) * ground.columns + column_step(neighbour)};
    }
  }
}

/// Moves each link further down its chain. Another thread may be moving the link that this one
/// reads, but its old and its new value both lie on the chain.
extern "C" __global__ void jump(Wide nodes, Word* links, Word* is_unfinished) {
  const Wide node = thread_index();
  if (node >= nodes) return;
  Word link = links[node];
  if (link >= top) return;
  for (int hops = 0; hops < 32 && link < top; ++hops) link = links[link];
  links[node] = link;
  if (link < top) *is_unfinished = 1;
}

/// An exit has a pass's key in its high half and the group beyond in its low half. Ties then go to
/// the lower group, so no more than two groups can choose each other in a cycle.
__device__ inline void offer_exit(Wide* exits, Word group, Word key, Word beyond) {
  const Wide exit = Wide{key} << 32 | beyond;
  if (group != outside && exit < exits[group]) atomicMin(&exits[group], exit);
}

/// Gives each pass the groups of its ends, drops the loops, and finds each group's lowest exit.
extern "C" __global__ void rename_passes(Wide count, const Pass* passes, const Word* links,
                                         Pass* kept, Wide* exits, Counts* counts) {
  if (thread_index() >= count) return;
  const Pass pass = passes[thread_index()];
  const Word one = links[pass.one] & ~top;
  const Word other = links[pass.other] & ~top;
  if (one == other) return;
  kept[atomicAdd(&counts->passes, Wide{1})] = {pass.key, one, other};
  offer_exit(exits, one, pass.key, other);
  offer_exit(exits, other, pass.key, one);
}

/// Links each group to the one beyond its exit. Of two that choose each other, the first starts a
/// group of the next round.
extern "C" __global__ void hook(Wide groups, const Wide* exits, Word* links, Counts* counts) {
  if (thread_index() >= groups) return;
  const Word group = thread_index();
  const Word beyond = group == outside ? outside : Word(exits[group]);
  if (beyond == outside) {
    links[group] = top | outside;
  } else if (Word(exits[beyond]) == group && group < beyond) {
    links[group] = top | Word(atomicAdd(&counts->groups, Wide{1}) + 1);
  } else {
    links[group] = beyond;
  }
}

/// Replaces each group's link by its level: the higher of its exit and the level of what it joined.
extern "C" __global__ void settle(Wide groups, const Wide* exits, Word* links,
                                  const Word* next_levels) {
  const Wide group = thread_index();
  if (group >= groups) return;
  const Word own = group == outside ? 0 : exits[group] >> 32;
  const Word onward = next_levels[links[group] & ~top];
  links[group] = own > onward ? own : onward;
}

/// Keeps the least and, inverted, the greatest bits in each of 4,096 classes of value. No class is
/// wider than an eighth of its values, so these few show whether a value stands alone.
__device__ inline void keep_extremes(const Ground& ground, Word bits, Word* extremes) {
  const Word scientific = ground.infinity != 0 ? bits : __float_as_uint(float(int(bits)));
  Word* const pair = extremes + 2 * (scientific >> 20);
  if (bits < pair[0]) atomicMin(&pair[0], bits);
  if (~bits < pair[1]) atomicMin(&pair[1], ~bits);
}

/// Raises each cell to its basin's level. Only a level strictly above replaces a height, so the
/// other cells keep their bits. `result` may be `links`, or null.
extern "C" __global__ void raise_cells(Wide count, const Ground* described, const Word* nodata,
                                       const void* cells, const Word* links, const Word* levels,
                                       void* result, Word* holds_water, Word* extremes) {
  const Wide cell = thread_index();
  if (cell >= count) return;
  const Ground ground = *described;
  const Word bits = load_bits(ground, cells, cell);
  const long long rank = rank_of(ground, nodata, bits);
  const Word level = levels[links[cell] & ~top];
  const bool is_wet = rank >= 0 && level > rank;
  if (rank >= 0) keep_extremes(ground, bits, extremes);
  if (result != nullptr) {
    store_bits(ground, result, cell, is_wet ? bits_of(ground, level) : bits);
  } else if (is_wet) {
    *holds_water = 1;
  }
}
