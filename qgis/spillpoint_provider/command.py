"""Running the command, with its progress, summary and warnings shown in QGIS."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import Qt

SETTING = "SPILLPOINT_COMMAND"


def find_program() -> str:
    # A QGIS that starts from the desktop often lacks the folder of pip --user and pipx on its PATH.
    chosen = ProcessingConfig.getSetting(SETTING)
    for name in [chosen] if chosen else ["spillpoint", str(Path.home() / ".local/bin/spillpoint")]:
        if program := shutil.which(str(name)):
            return program
    raise QgsProcessingException(
        f"The command {chosen or 'spillpoint'} was not found. Install Spillpoint, and if need be "
        "give its path in Settings > Options > Processing > Providers > Spillpoint."
    )


def show(line: str, feedback: QgsProcessingFeedback) -> None:
    if progress := re.fullmatch(r"spillpoint: progress: (\d+)% .*", line):
        feedback.setProgress(int(progress[1]))
    elif line.startswith("spillpoint: warning: "):
        feedback.pushWarning(line.removeprefix("spillpoint: "))
    else:
        feedback.pushConsoleInfo(line)


def run(arguments: list[str], feedback: QgsProcessingFeedback) -> tuple[int, dict[str, Any]]:
    """Returns the exit status and the summary. A cancelled run leaves no output behind."""
    command = [find_program(), *arguments]
    feedback.pushCommandInfo(subprocess.list2cmdline(command))
    last_line = ""
    with (
        tempfile.TemporaryFile() as summary,
        subprocess.Popen(
            [*command, "--progress", "--json=-"],
            stdin=subprocess.DEVNULL,
            stdout=summary,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        # This thread is busy reading, so the signal must be handled in the thread that sends it.
        link = feedback.canceled.connect(process.terminate, Qt.ConnectionType.DirectConnection)
        if feedback.isCanceled():
            process.terminate()
        for line in process.stderr or ():
            show(last_line := line.rstrip("\n"), feedback)
        status = process.wait()
        feedback.canceled.disconnect(link)
        if status in (0, 1):
            summary.seek(0)
            return status, json.load(summary)
    if feedback.isCanceled():
        raise QgsProcessingException("It was cancelled.")
    raise QgsProcessingException(last_line if status == 2 else f"It ended with status {status}.")
