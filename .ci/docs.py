"""Runs the commands that the README and docs/ show, each page in a scratch folder.

Every line of an `sh` block must exit with 0, or with N if it ends in `# exits with N`.
A `<!-- ci: ... -->` comment before a block says what else to do with it:

    skip REASON    nothing
    background     start it, wait for its first line, and end it with the page
    output         the last command must have printed it
    write FILE     save it
    copy FILE      copy that file of the repository here, and run the block
    quote FILE     that file of the repository must hold it
    edit FILE      replace its `-` line with its `+` line
    actionlint     check it as a workflow
"""

import contextlib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(
    r"(?:<!-- ci: (\w+) ?([^\n]*?) ?-->\n)?^```(\w+)\n(.*?)^```",
    re.DOTALL | re.MULTILINE,
)


def run(line: str, folder: Path) -> str:
    began = time.monotonic()
    code = re.search(r"# exits with (\d+)$", line)
    done = subprocess.run(
        line,
        shell=True,
        check=False,
        cwd=ROOT if line.startswith("cargo ") else folder,
        capture_output=True,
        text=True,
        timeout=300,
    )
    print(f"  {time.monotonic() - began:4.1f} s  $ {line}", flush=True)
    if done.returncode != (int(code[1]) if code else 0):
        sys.exit(f"it exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def check(page: Path, cleanup: contextlib.ExitStack) -> None:
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    printed = ""
    for action, argument, language, text in BLOCK.findall(page.read_text()):
        if action == "copy":
            shutil.copy(ROOT / argument, folder)
        if action == "background":
            server = subprocess.Popen(
                shlex.split(text), cwd=folder, stdout=subprocess.PIPE
            )
            cleanup.enter_context(server)
            cleanup.callback(server.kill)
            if not (server.stdout and server.stdout.readline()):
                sys.exit(f"it did not start: {text}")
        elif action == "output":
            if text not in printed:
                sys.exit(f"the page shows:\n{text}\nbut it printed:\n{printed}")
        elif action == "write":
            (folder / argument).write_text(text)
        elif action == "quote":
            if text not in (ROOT / argument).read_text():
                sys.exit(f"{argument} does not hold:\n{text}")
        elif action == "edit":
            old, new = (line[2:] for line in text.splitlines())
            source = (folder / argument).read_text()
            if source.count(old) != 1:
                sys.exit(f"{argument} does not hold `{old}` once")
            (folder / argument).write_text(source.replace(old, new))
        elif action == "actionlint":
            subprocess.run(["actionlint", "-"], input=text, text=True, check=True)
        elif action not in ("", "copy", "skip"):
            sys.exit(f"unknown action `{action}`")
        elif language == "sh" and action != "skip":
            for line in text.splitlines():
                printed = run(line, folder)


def main() -> None:
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for page in [Path(name) for name in sys.argv[1:]] or pages:
        print(page.name, flush=True)
        with contextlib.ExitStack() as cleanup:
            check(page, cleanup)


if __name__ == "__main__":
    main()
