import itertools
import random
import subprocess

import pytest
from program import BUILD, PROGRAM, ROOT, error, output, run

LARGEST = 2**63 - 1


def judge(problem, text):
    done = subprocess.run(
        [BUILD / f"contest_{problem}"], input=text, capture_output=True, text=True
    )
    assert done.returncode == 0
    return done.stdout


def water_by_cells(depths):
    """Counts the unit squares of water that have floor on both sides."""
    return sum(
        min(depths[: i + 1]) <= level and min(depths[i:]) <= level
        for i, depth in enumerate(depths)
        for level in range(depth)
    )


def lowering_by_search(counts):
    """Tries every value for every day: cost[v] is the least cost of ending on v."""
    cost = dict.fromkeys(range(max(counts) + 1), 0)
    for count in counts:
        cost = {
            value: count - value + min(c for before, c in cost.items() if before >= value)
            for value in cost
            if value <= count
        }
    return min(cost.values())


def case(values):
    return f"{len(values)}\n{' '.join(map(str, values))}\n"


def test_the_samples():
    assert output("water-remaining", ROOT / "examples/water-remaining.txt").split() == [
        *("7", "18", "6", "13", "0", "0")
    ]
    assert output("statistics", ROOT / "examples/statistics.txt") == "17\n"


def test_water_remaining_agrees_with_the_judge_file_and_brute_force():
    draw = random.Random(1)
    tanks = [list(d) for n in range(1, 7) for d in itertools.product((1, 2, 3, 4), repeat=n)]
    tanks += [[draw.randint(1, 1000) for _ in range(100)] for _ in range(10)]
    text = "".join(map(case, tanks)) + "0\n"
    wanted = "".join(f"{water_by_cells(tank)}\n" for tank in tanks)
    assert output("water-remaining", stdin=text) == wanted
    assert judge("water_remaining", text) == wanted


def test_statistics_agrees_with_the_judge_file_and_brute_force():
    draw = random.Random(2)
    series = [list(p) for n in range(1, 5) for p in itertools.product((0, 1, 3), repeat=n)]
    series += [[max(0, 30 - i // 300 + draw.randint(-2, 5)) for i in range(10000)] for _ in "abc"]
    for counts in series:
        wanted = f"{lowering_by_search(counts)}\n"
        assert output("statistics", stdin=case(counts)) == wanted
        assert judge("statistics", case(counts)) == wanted


def test_totals_are_exact_beyond_64_bits():
    assert output("statistics", stdin=case([0] + [LARGEST] * 5000)) == f"{5000 * LARGEST}\n"
    assert output("water-remaining", stdin=case([0, *[LARGEST] * 9, 0])) == f"{9 * LARGEST}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("space", [" ", "\r\n", "\r", "\t\n\n", "\u00a0"])
def test_any_white_space_and_no_final_zero(space, encoding):
    assert output("water-remaining", stdin=space.join("538746").encode(encoding)) == "7\n"


def test_nothing_to_do():
    assert output("water-remaining") == ""
    assert output("statistics", stdin="0") == "0\n"


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("water-remaining", "1\n4\n3\n1 5\n\n", "line 4, case 2: the input ends after 2 of 3"),
        ("water-remaining", f"{LARGEST}\n1", f"case 1: the input ends after 1 of {LARGEST}"),
        ("water-remaining", "1\n4\n-2\n", 'line 3, case 2: "-2" is negative'),
        ("water-remaining", "2\r1\r5.5\r", 'line 3, case 1: "5.5" is not an integer'),
        ("water-remaining", "0\n\n7\n", 'line 3: "7" comes after the end'),
        ("statistics", " \n", "the input is empty"),
        ("statistics", f"1\n{LARGEST + 1}", f'line 2: "{LARGEST + 1}" is more than'),
        ("statistics", "1\n5\nend", 'line 3: "end" comes after the end'),
        ("statistics", "2 1 \x1b[0m\0", r'"\x1b[0m\x00" is not an integer'),
        ("statistics", "1 " + "9" * 9000, "too long"),
    ],
    ids=range(10),
)
def test_bad_input_is_named(command, text, message):
    line = error(command, stdin=text)
    assert "standard input" in line
    assert message in line


def test_statistics_needs_no_more_memory_for_more_days():
    def peak_kilobytes(days):
        with subprocess.Popen([PROGRAM, "statistics"], stdin=-1, stdout=-1) as process:
            process.stdin.write(b"%d\n" % days + b"7\n" * days)
            process.stdin.flush()
            with open(f"/proc/{process.pid}/status") as status:
                peak = next(line for line in status if line.startswith("VmHWM"))
            assert process.communicate()[0] == b"0\n"
        return int(peak.split()[1])

    assert peak_kilobytes(10_000_000) < peak_kilobytes(200_000) + 2000


@pytest.mark.parametrize("command", ["statistics", "water-remaining", "carve"])
def test_neither_gdal_nor_highway_is_loaded(command):
    loaded = run(command, stdin="1\n5\n", env={"LD_DEBUG": "libs"}).stderr.decode()
    assert "libstdc++" in loaded
    assert "libgdal" not in loaded
    assert "libhwy" not in loaded


def test_a_failed_write_is_an_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run([PROGRAM, "statistics"], input=b"1 5", stdout=full, stderr=-1)
    assert done.returncode == 2
    assert b"No space left" in done.stderr
