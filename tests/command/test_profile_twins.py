"""The command against exact fractions. With --by, one run holds thousands of profiles."""

import csv
import io
import itertools
import random
from fractions import Fraction
from pathlib import Path

import pytest
from program import error, output, run, summary

HEIGHTS = ["0.1", "0.30", "1", "2.45"]
SLOPE = Fraction("0.07")


def profiles():
    """Lists of (distance, height), as text."""
    chance = random.Random(1)
    tiny = [z for length in range(1, 5) for z in itertools.product(HEIGHTS, repeat=length)]
    longer = [chance.choices([*HEIGHTS, "-1.5", "2"], k=length) for length in range(5, 45)]
    for z in tiny + longer:
        x = list(itertools.accumulate(chance.choices([0, 1, 10, 25], k=len(z))))
        yield list(zip([f"{at / 10}" for at in x[:: chance.choice([1, -1])]], z, strict=True))


def interleaved(groups):
    rows = [
        f"{label},{group[i][0]},{group[i][1]}\n"
        for i in range(max(map(len, groups)))
        for label, group in enumerate(groups)
        if i < len(group)
    ]
    return "g,x,z\n" + "".join(rows)


def naive_fill(x, z, outlet, slope):
    def toward(i, others):
        return max(z[j] + slope * abs(x[i] - x[j]) for j in others)

    ways = {"first": lambda i: range(i + 1), "last": lambda i: range(i, len(z))}
    ends = list(ways) if outlet == "both" else [outlet]
    return [min(toward(i, ways[end](i)) for end in ends) for i in range(len(z))]


def cut_area(x, z, result):
    depth = [a - b for a, b in zip(z, result, strict=True)]
    return sum((depth[i - 1] + depth[i]) / 2 * abs(x[i] - x[i - 1]) for i in range(1, len(z)))


def naive_carve(x, z, outlet, slope):
    def divided(divide):
        result = list(z)
        steps = [(i, i - 1) for i in range(divide - 1, 0, -1)]
        for high, low in steps + [(i, i + 1) for i in range(divide, len(z) - 1)]:
            result[low] = min(z[low], result[high] - slope * abs(x[high] - x[low]))
        return result

    divides = {"first": [len(z)], "last": [0], "both": range(len(z) + 1)}[outlet]
    return min(map(divided, divides), key=lambda result: cut_area(x, z, result))


def water_area(x, z, level, slope):
    area = 0
    for i in range(1, len(z)):
        width = abs(x[i] - x[i - 1])
        dry, wet = sorted([i - 1, i], key=lambda j: level[j] - z[j])
        depth, bank = level[wet] - z[wet], z[dry] - level[wet] - slope * width
        if depth > 0 and level[dry] == z[dry] and bank > 0:
            width *= depth / (depth + bank)
        area += (depth + level[dry] - z[dry]) / 2 * width
    return area


@pytest.mark.parametrize("slope", [0, SLOPE])
@pytest.mark.parametrize("outlet", ["first", "last", "both"])
@pytest.mark.parametrize("verb", ["fill", "carve"])
def test_results_and_volumes_are_exact(verb, outlet, slope):
    groups = list(profiles())
    options = ["--by", "g", "--distance", "x", "--outlet", outlet, "--min-slope", float(slope)]
    Path("in.csv").write_text(interleaved(groups))
    totals = summary(verb, "in.csv", *options, "-o", "out.csv", "--report", "report.csv")
    found = [[] for _ in groups]
    for label, _, z, result, change in list(csv.reader(Path("out.csv").read_text().splitlines()))[
        1:
    ]:
        assert abs(Fraction(z) - Fraction(result)) == Fraction(change)
        found[int(label)].append(Fraction(result))
    report = list(csv.DictReader(Path("report.csv").read_text().splitlines()))
    volumes = [0] * len(groups)
    for row in report:
        volumes[int(row["g"])] += float(row["volume"])

    for group, result, volume in zip(groups, found, volumes, strict=True):
        x, z = ([Fraction(text) for text in column] for column in zip(*group, strict=True))
        assert result == (naive_fill if verb == "fill" else naive_carve)(x, z, outlet, slope)
        area = water_area(x, z, result, slope) if verb == "fill" else cut_area(x, z, result)
        assert volume == pytest.approx(float(area), rel=1e-13)
    moved = totals["raised" if verb == "fill" else "lowered"]
    assert moved["volume"] == pytest.approx(sum(volumes), rel=1e-12)
    assert moved["cells"] == sum(int(row["cells"]) for row in report)
    assert report == sorted(report, key=lambda row: -float(row["volume"]))
    run("check", "out.csv", *options, "--column", 4)


@pytest.mark.parametrize("sign", [1, -1])
def test_runs_of_one_group_are_carved_as_single_rows_are(sign):
    chance = random.Random(4)
    rows = [(label, z) for label, group in enumerate(profiles()) for _, z in group]
    for _ in range(2000):
        label = chance.choice([-1, -2, -3])
        for _ in range(chance.randrange(8)):
            height = f"{chance.gauss(50 - len(rows) / 100, 1) * sign:.{chance.randrange(3)}f}"
            rows.append((label, "NA" if chance.random() < 0.1 else height))
    table = "g,z\n" + "".join(f"{label},{z}\n" for label, z in rows)
    written = output("carve", "--by", "g", *["--depths"][: sign < 0], stdin=table)
    lowest = {}
    for (label, z), row in zip(rows, csv.DictReader(io.StringIO(written)), strict=True):
        if z == "NA":
            assert row["z_carved"] == ""
            continue
        lowest[label] = min(sign * Fraction(z), lowest.get(label, 1000))
        assert sign * Fraction(row["z_carved"]) == lowest[label]


def first_turn(rows):
    """The message about the first row whose distance turns back in its group, or None."""
    passed = {}
    for line, (label, x) in enumerate(rows, 2):
        if x is None:
            continue
        way = passed.setdefault(label, [])
        distances = [before for before, _ in way] + [x]
        if distances not in (sorted(distances), sorted(distances, reverse=True)):
            before, its_line = way[-1]
            return f"line {line}: the distance turns back to {x}, from {before} on line {its_line};"
        way.append((x, line))
    return None


def test_a_distance_turns_back_at_the_same_row_in_any_run():
    chance = random.Random(5)
    tables = [[(0, x) for x in way] for way in itertools.product([-1, 0, 2], repeat=4)]
    for _ in range(60):
        rows, label, places = [], 0, [-3, 3]
        for _ in range(20):
            label ^= chance.random() < 0.2
            places[label] += chance.choices([1, 0, -1], [20, 4, 1])[0] * (1, -1)[label]
            rows.append((label, None if chance.random() < 0.1 else places[label]))
        tables.append(rows)
    command = ["carve", "--by", "g", "--distance", "x", "--column", "z"]
    for rows in tables:
        table = "g,x,z\n" + "".join(f"{g},,\n" if x is None else f"{g},{x},1\n" for g, x in rows)
        if message := first_turn(rows):
            assert message in error(*command, stdin=table)
        else:
            assert len(output(*command, stdin=table).splitlines()) == len(rows) + 1


@pytest.mark.parametrize("verb", ["fill", "carve"])
def test_a_slope_that_does_not_end_passes_check_as_written(verb):
    chance = random.Random(2)
    table = "x,z\n" + "".join(
        f"{i + chance.random()},{chance.gauss(0, 1e-3)}\n" for i in range(999)
    )
    options = ["--distance", "x", "--min-slope", "1e-5", "--z-factor", "0.3048", "--outlet", "last"]
    run("check", *options, stdin=table, status=1)
    run("check", *options, "--column", 3, stdin=output(verb, *options, stdin=table))


@pytest.mark.parametrize("option", [[], ["--min-slope", "0.01"]])
def test_streams_threads_and_blocks_change_nothing(option):
    chance = random.Random(3)
    notes = ["", "", '"a\nb"', "c"]
    rows = [
        f"{i % 3},{i},{chance.gauss(-i / 50, 9):.2f},{chance.choice(notes)}\r\n"
        for i in range(50_000)
    ]
    table = "g,x,z,note\r\n" + "".join(rows)
    common = ["carve", "--by", "g", "--distance", "x", *option]
    answers = set()
    # A limit that is never met makes the carve hold the whole table.
    for more in itertools.product([[], ["--max-depth", "1e9"]], [1, 2, 5]):
        done = run(*common, *more[0], "--threads", more[1], "--report", "r.csv", stdin=table)
        answers.add((done.stdout, done.stderr, Path("r.csv").read_bytes()))
    ((written, _, _),) = answers
    lowest = {}
    for row in csv.DictReader(io.StringIO(written.decode(), newline="")):
        drop = Fraction("0.03") if option else 0
        z = Fraction(row["z"])
        lowest[row["g"]] = min(z, lowest.get(row["g"], z + drop) - drop)
        assert Fraction(row["z_carved"]) == lowest[row["g"]]
