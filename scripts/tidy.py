"""Runs clang-tidy on all sources of a configured build folder, which is the one argument.

Most of clang-tidy's time goes into headers, so the sources of each folder are joined into one file
that parses them once. Their text is copied, not included, because several checks look only at the
main file. Findings are reported at their places in the real files.
"""

import json
import os
import re
import subprocess
import sys
from bisect import bisect_right
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(sys.argv[1]).resolve()
JOINED = BUILD / "joined"

Entry = dict[str, str]


def group_of(entry: Entry) -> str:
    """Sources of one folder and one target can be joined, but a kernel includes itself."""
    source = Path(entry["file"])
    if "foreach_target.h" in source.read_text():
        return f"{source.parent.name}-{source.stem}"
    return "-".join(
        [source.parent.name, *re.findall(r"CMakeFiles/(\w+)\.dir", entry["command"])[:1]]
    )


def join(name: str, entries: list[Entry]) -> Entry:
    """Writes the joined file, and returns how to compile it."""
    path, first = JOINED / f"{name}.cpp", Path(entries[0]["file"])
    path.write_text("".join(Path(entry["file"]).read_text() for entry in entries))
    command = entries[0]["command"].replace(str(first), str(path))
    return {**entries[0], "file": str(path), "command": f"{command} -iquote {first.parent}"}


def tidy(name: str, entries: list[Entry]) -> bool:
    """Prints the findings, and returns whether there were none."""
    path, sources = JOINED / f"{name}.cpp", [Path(entry["file"]) for entry in entries]
    starts = [0, *accumulate(source.read_text().count("\n") for source in sources)]

    def real_place(place: re.Match[str]) -> str:
        index = bisect_right(starts, int(place[1]) - 1) - 1
        return f"{sources[index]}:{int(place[1]) - starts[index]}"

    command = ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy", f"-p={JOINED}", path]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode != 0:
        print(re.sub(re.escape(str(path)) + r":(\d+)", real_place, done.stdout + done.stderr))
    return done.returncode == 0


def main() -> int:
    listing = subprocess.check_output(["git", "ls-files", "*.cpp"], cwd=ROOT, text=True)
    unseen = {str(ROOT / name) for name in listing.splitlines()}
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        if entry["file"] in unseen:
            unseen.remove(entry["file"])
            groups[group_of(entry)].append(entry)
    if unseen:
        sys.exit(f"No target builds {', '.join(sorted(unseen))}.")

    JOINED.mkdir(exist_ok=True)
    commands = [join(name, entries) for name, entries in groups.items()]
    (JOINED / "compile_commands.json").write_text(json.dumps(commands))
    longest_first = sorted(groups, key=lambda name: -(JOINED / f"{name}.cpp").stat().st_size)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(lambda name: tidy(name, groups[name]), longest_first))) else 1


if __name__ == "__main__":
    sys.exit(main())
