"""Running the real program."""

import json
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SPILLPOINT_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "spillpoint"
SANITIZED = bool(re.search(r"SANITIZE\w*:BOOL=ON", (BUILD / "CMakeCache.txt").read_text()))


def run(*arguments, stdin=b"", status=0, **keywords):
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        timeout=120,
        **keywords,
    )
    assert done.returncode == status, done.stderr.decode(errors="replace")
    return done


def output(*arguments, **keywords):
    return run(*arguments, **keywords).stdout.decode()


def error(*arguments, **keywords):
    """The message of a run that must fail in one line, and leave the folder as it was."""
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    done = run(*arguments, status=2, **keywords)
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before
    assert done.stdout == b""
    (line,) = done.stderr.decode().splitlines()
    assert line.startswith("spillpoint: ")
    return line


def warnings(*arguments, **keywords):
    """The warnings of a run, which standard error and the JSON summary must both give."""
    said = run(*arguments, "--quiet", "--json", "summary.json", **keywords).stderr.decode()
    listed = json.loads(Path("summary.json").read_text())["warnings"]
    assert said.splitlines() == [f"spillpoint: warning: {one}" for one in listed]
    return "\n".join(listed)


def summary(*arguments, **keywords):
    run(*arguments, "--json", "summary.json", **keywords)
    return json.loads(Path("summary.json").read_text())
