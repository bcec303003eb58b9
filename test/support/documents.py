"""Runs the examples of a Markdown page, in order and in one folder. A fenced block's first line says what it is:

    yaml title="site.yaml"   any block with a title is written to that file
    python                   is run; the blocks of a page share their variables
    bash                     is run, and must succeed
    console                  each `$ command` is run, and must print the lines under it, in which `...` stands for
                             any text and a number for any number; it must succeed unless it ends in `# exit N`

Other blocks (sh, text, json) are only shown.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


def run_examples(page, folder):
    """Return how many blocks of `page`, such as "docs/ros.md", were run."""
    blocks = re.findall(r"^```(\w*)([^\n]*)\n(.*?)^```$", (REPOSITORY / page).read_text("utf-8"), re.M | re.S)
    variables, ran, before = {}, 0, os.getcwd()
    os.chdir(folder)
    try:
        for language, options, body in blocks:
            if title := re.search(r'title="(.+?)"', options):
                Path(title[1]).write_text(body, "utf-8")
            elif language == "python":
                exec(compile(body, page, "exec"), variables)
            elif language == "bash":
                _shell(body)
            elif language == "console":
                for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", body, re.M):
                    printed = _shell(command)
                    assert re.fullmatch(_pattern(shown), " ".join(printed.split())), f"$ {command}\n{printed}"
            ran += not title and language in ("python", "bash", "console")
    finally:
        os.chdir(before)
    return ran


def _shell(script):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "timeout": 300}
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], env=os.environ | {"PATH": path}, **options)
    stated = re.search(r"# exit (\d+)$", script)
    assert done.returncode == (int(stated[1]) if stated else 0), f"{script}\nexit {done.returncode}:\n{done.stdout}"
    return done.stdout


def _pattern(shown):
    number = r"-?\d+(?:[.,]\d+)*(?:e-?\d+)?"
    pieces = re.split(r" ?\.\.\. ?", " ".join(shown.split()))
    return ".*".join(number.join(map(re.escape, re.split(number, piece))) for piece in pieces)
