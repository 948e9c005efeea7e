import os
import re
import subprocess

import numpy as np
import pytest
from program import BUILD, ROOT, error, output, run
from rasters import read

COMMANDS = ["water-remaining", "statistics", "fill", "carve", "check"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_ends_with_examples(command):
    assert command in output("--help")
    assert f"spillpoint {command}" in output(command, "--help").split("Examples:")[1]


def test_version():
    wanted = r"spillpoint \d+\.\d+\.\d+\nvector target: \w+\nGDAL \d[\d.]+\n"
    assert re.fullmatch(wanted, output("--version"))


def test_a_forgotten_output_is_pointed_out():
    assert b"Nothing was written" in run("fill", ROOT / "examples/valley.asc").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no command"),
        (["flood"], '"flood"'),
        (["fill", "--outlets", "last"], "(did you mean --outlet?); see spillpoint fill --help"),
        (["fill", "--treads=2"], "did you mean --threads?"),
        (["fill", "--zzzzzz"], '"--zzzzzz" is not expected here; see spillpoint fill'),
        (["crave"], "did you mean carve?"),
        (["dem.tif"], "first name a command"),
        (["fill", "dem.tif", "out.tif"], "an output is named with -o"),
        (["fill", "--outlet", "left"], "first|last|both"),
        (["fill", "--threads", "0"], "--threads"),
        (["fill", "--threads", "2x"], "--threads"),
        (["fill", "-o", ""], "empty"),
        (["check", "-o", "out.csv"], '"-o"'),
        (["fill", "--json", "-"], "standard output"),
        (["fill", "-o", "a", "--json", "./a"], "both"),
        (["fill", "dem.tif", "--rows"], "--rows is for tables"),
        (["fill", "--connectivity", "4"], "--connectivity is for rasters"),
        (["fill", "--delimiter", "x"], "comma|semicolon"),
        (
            ["fill", "dem.tif", "--fill-rest"],
            '"--fill-rest" is not expected here (it is for carve)',
        ),
        (["carve", "dem.tif", "--max-depth", "-1"], "--max-depth takes a number from 0"),
        (["carve", "dem.tif", "--min-slope", "0,5"], "--min-slope"),
        (["carve", "dem.tif", "--max-cells", "1.5"], "--max-cells"),
        (["carve", "dem.tif", "--z-factor", "0"], "--z-factor takes a number above 0"),
        (["statistics", "absent.txt"], "absent.txt: cannot open it: No such file"),
        (["fill", "absent.tif"], "No such file"),
    ],
)
def test_wrong_usage_is_one_line(arguments, message):
    assert message in error(*arguments)


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_links_in_the_docs_lead_somewhere():
    pattern = r"\]\((?!http)([^)#]*)#?([^)]*)\)"
    links = [(page, *link) for page in PAGES for link in re.findall(pattern, page.read_text())]
    assert len(links) > len(PAGES)
    for page, name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^a-z0-9 -]", "", h).replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text()], ids=lambda page: page.name
)
def test_the_examples_in_the_docs_are_true(page, tmp_path):
    for folder in ("examples", "contest"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.S):
        for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, _, wanted = step.partition("\n")
            done = subprocess.run(
                ["bash", "-c", command],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                env=os.environ | {"PATH": f"{BUILD}:/usr/bin:/bin"},
            )
            assert done.stdout == wanted, command
    for picture in tmp_path.glob("*.svg"):
        assert picture.read_bytes() == (ROOT / "docs" / picture.name).read_bytes()
    for picture in tmp_path.glob("*.png"):
        assert np.array_equal(read(picture), read(ROOT / "docs" / picture.name))


def test_progress_comes_as_lines_for_another_program():
    told = run("fill", ROOT / "examples/valley.asc", "--progress", "--quiet").stderr.decode()
    percents = [re.fullmatch(r"spillpoint: progress: (\d+)% \w.*", s) for s in told.splitlines()]
    assert percents
    assert all(percents)
    assert [int(one[1]) for one in percents] == sorted(int(one[1]) for one in percents)


@pytest.mark.parametrize("verb", ["fill", "carve", "check"])
def test_help_lists_the_common_options_first(verb):
    names = re.findall(r"^ +(?:-\w, *)?(--[a-z-]+)", output(verb, "--help"), re.M)
    assert len(names) <= 50
    assert {"--min-slope", "--max-depth", "--report", "--plot"} <= set(names[:9])
