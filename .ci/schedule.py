"""Runs the stages of `.ci/run` from one queue, and skips those whose inputs have passed before."""

import argparse
import hashlib
import os
import subprocess
import sys
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ["TICKSPEC_CI_CACHE"])
BUILD_FOLDERS = {".git", "target", "node_modules", "__pycache__", ".ruff_cache"}
# A run writes these, so they must not make the next take the checkout for another.
GENERATED = {ROOT / "example/Cargo.lock", ROOT / "example/fuzz/Cargo.lock"}

# What the `tickspec` command is made of. Its starters are built into it.
RUNNER = (
    *("Cargo.", "spec/", "proto/", "reference/", "vectors/"),
    *("conformance/Cargo.toml", "conformance/build.rs", "conformance/src/"),
)
ADAPTERS = "conformance/adapters/"
TESTS = (*RUNNER, "conformance/", "fuzz/", "games/python/")
EVERYTHING = ("",)
TOOLCHAINS = (["rustc", "-vV"], ["node", "-v"], ["python3", "-V"], ["g++", "--version"])


@dataclass(frozen=True)
class Stage:
    name: str
    # The starts of the paths that it reads. With none, it always runs.
    inputs: tuple[str, ...] = ()
    needs: tuple[str, ...] = ("tools", "build")
    # It plays in real time, and leaves the processors nearly idle.
    waits: bool = False
    # It plays in real time and keeps every processor busy, so it would starve any other.
    is_alone: bool = False
    # It builds in the shared folder, where another would only wait for cargo's lock.
    shares_builds: bool = False


def with_adapters(*folders: str) -> tuple[str, ...]:
    return (*RUNNER, *(f"{ADAPTERS}{folder}/" for folder in folders))


# The longest come first, so that the queue does not end with one of them alone.
STAGES = (
    Stage("tools", needs=(), waits=True),
    Stage("build", needs=()),
    Stage("install", EVERYTHING, needs=()),
    Stage("test", needs=("build",)),
    Stage("real_time_tests", TESTS, waits=True),
    Stage("games", (*RUNNER, "games/"), waits=True),
    Stage("slow_tests", (*TESTS, "docs/power.md")),
    Stage("rust_adapters", with_adapters("rust", "ggrs", "fortress")),
    Stage("replicon", with_adapters("replicon")),
    Stage("lint", EVERYTHING, needs=("tools",), shares_builds=True),
    Stage("targets", (*TESTS, "reference/"), needs=()),
    Stage("fuzz", (*TESTS, "fuzz/"), needs=("tools",), shares_builds=True),
    Stage("example", (*RUNNER, "example/"), needs=("tools",), shares_builds=True),
    Stage("python", with_adapters("python")),
    Stage("docs", EVERYTHING),
    Stage("csharp", with_adapters("csharp")),
    Stage("typescript", with_adapters("typescript")),
    Stage("npm_adapters", with_adapters("npm")),
    Stage("colyseus", with_adapters("npm")),
    Stage("cpp", with_adapters("cpp")),
    Stage("go", with_adapters("go")),
    Stage("drivers", (*with_adapters("drivers"), "games/node/"), is_alone=True),
)


def file_digests() -> dict[str, str]:
    digests = {}
    for folder, subfolders, names in os.walk(ROOT):
        subfolders[:] = sorted(set(subfolders) - BUILD_FOLDERS)
        for path in (Path(folder, name) for name in sorted(names)):
            if path in GENERATED:
                continue
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            digests[path.relative_to(ROOT).as_posix()] = digest
    return digests


def digest_of(inputs: tuple[str, ...], files: dict[str, str], versions: str) -> str:
    own = [item for item in files.items() if item[0].startswith((*inputs, ".ci/"))]
    return hashlib.sha256(repr((own, versions)).encode()).hexdigest()


def forget_other_builds(files: dict[str, str]) -> None:
    """Cargo goes by the times of files, which say nothing once the checkout is another."""
    stamp = CACHE / "checkout"
    checkout = digest_of((*TESTS, "example/", "games/"), files, str(ROOT))
    if not stamp.exists() or stamp.read_text() != checkout:
        subprocess.run([ROOT / ".ci/run", "--only", "forget_builds"], check=True)
        stamp.write_text(checkout)


def run(stage: Stage) -> tuple[bool, float]:
    began = time.monotonic()
    # A game on a real clock must not wait behind a compiler.
    priority = [] if stage.waits or stage.is_alone else ["nice", "-n", "5"]
    done = subprocess.run(
        [*priority, str(ROOT / ".ci/run"), "--only", stage.name],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    seconds = time.monotonic() - began
    verdict = "passed" if done.returncode == 0 else "FAILED"
    heading = f"=== {stage.name} {verdict} in {seconds:.0f} s\n"
    print(heading + done.stdout.decode(errors="replace"), end="", flush=True)
    return done.returncode == 0, seconds


def has_room(stage: Stage, running: list[Stage], cores: int) -> bool:
    if stage.is_alone:
        return not running
    if stage.shares_builds and any(other.shares_builds for other in running):
        return False
    rivals = sum(other.waits == stage.waits for other in running)
    return rivals < (1 if stage.waits else cores)


def run_all(waiting: list[Stage], stamps: dict[str, Path]) -> dict[str, str]:
    """Runs a stage on each core, and beside them one that waits. Returns what came of each."""
    results = {stage.name: "not run" for stage in waiting}
    passed: set[str] = set()
    running: dict[Future[tuple[bool, float]], Stage] = {}
    cores = os.cpu_count() or 1
    with ThreadPoolExecutor(cores + 1) as pool:
        while True:
            for stage in list(waiting):
                is_ready = passed.issuperset(stage.needs)
                if is_ready and has_room(stage, list(running.values()), cores):
                    waiting.remove(stage)
                    running[pool.submit(run, stage)] = stage
            if not running:
                return results
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                stage = running.pop(future)
                has_passed, seconds = future.result()
                results[stage.name] = f"{seconds:.0f} s" if has_passed else "FAILED"
                if has_passed:
                    passed.add(stage.name)
                    stamps[stage.name].touch()


def main() -> None:
    parser = argparse.ArgumentParser(prog=".ci/run", description=__doc__)
    parser.add_argument("--all", action="store_true", help="skip no stage")
    parser.add_argument("stages", nargs="*", help="run only these, and what they need")
    arguments = parser.parse_args()
    if unknown := set(arguments.stages) - {stage.name for stage in STAGES}:
        parser.error(f"no stage is called {', '.join(unknown)}")

    began = time.monotonic()
    files = file_digests()
    versions = repr([subprocess.check_output(command) for command in TOOLCHAINS])
    (CACHE / "passed").mkdir(parents=True, exist_ok=True)
    stamps = {
        stage.name: CACHE
        / "passed"
        / f"{stage.name}-{digest_of(stage.inputs, files, versions)}"
        for stage in STAGES
    }

    def is_wanted(stage: Stage) -> bool:
        if arguments.stages:
            return stage.name in arguments.stages
        return arguments.all or not stage.inputs or not stamps[stage.name].exists()

    needed = {need for stage in filter(is_wanted, STAGES) for need in stage.needs}
    queue = [stage for stage in STAGES if is_wanted(stage) or stage.name in needed]
    forget_other_builds(files)
    results = run_all(queue, stamps)
    for stage in STAGES:
        if stage.name in results or not arguments.stages:
            print(f"{stage.name:>16}  {results.get(stage.name, 'passed before')}")
    has_passed = all(result.endswith(" s") for result in results.values())
    print(f"{'passed' if has_passed else 'FAILED'} in {time.monotonic() - began:.0f} s")
    sys.exit(not has_passed)


if __name__ == "__main__":
    main()
