"""Opens HTML reports in Chromium, checks them, and leaves screenshots in the folder named."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

FOLDER = Path(sys.argv[1]).resolve()
LONG_TRACE = {
    "version": 1,
    "role": "room",
    "cases": [
        {
            "name": "long",
            "rules": ["room.tail.length"],
            "config": {"seats": 2},
            "steps": [
                "start",
                {"tick": None, "repeat": 9998},
                {"tick": None, "expect": []},
            ],
        }
    ],
}
MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script>'
RUDE_ADAPTER = f"""
import json, sys
for line in sys.stdin:
    print({MARKUP!r}, file=sys.stderr, flush=True)
    reply = dict(id=json.loads(line)["id"], protocol=1, name={MARKUP!r}, roles=["room"])
    print(json.dumps(dict(reply, error={MARKUP!r} if "tick" in line else None)), flush=True)
"""


def show(page: Page, name: str, words: str, *adapter: str) -> None:
    """Open what tickspec prints, which must fit the window's width."""
    command = ["tickspec", *words.split(), "--format", "html"]
    command += ["--", *adapter] if adapter else []
    done = subprocess.run(command, cwd=FOLDER, capture_output=True, check=False)
    assert done.returncode <= 1, done.stderr
    (FOLDER / f"{name}.html").write_bytes(done.stdout)
    page.goto((FOLDER / f"{name}.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    page.screenshot(path=FOLDER / f"{name}.png")


def fault(page: Page, name: str, flags: str) -> None:
    show(page, name, f"check {flags}", "tickspec", "adapter", "--fault", name)
    expect(page.locator("#failure-0 .breaks")).to_be_visible()


def readme_picture(page: Page) -> None:
    """Takes the picture in docs/report.png, of the bug that the README plants."""
    with tempfile.TemporaryDirectory() as starter:
        new = ["tickspec", "new", "python", "--role", "rollback", starter]
        subprocess.run(new, capture_output=True, check=True)
        netcode = Path(starter, "peers.py")
        bug = "first = max(peer.acked, len(mine) - 3)"
        netcode.write_text(netcode.read_text().replace("first = peer.acked", bug))
        adapter = (sys.executable, str(Path(starter, "adapter.py")))
        show(page, "readme", "check --case stack/handshake/start-signal", *adapter)
    expect(page.locator(".moment .lost")).to_have_count(3)
    top = page.locator(".sequence").bounding_box()
    assert top
    page.screenshot(path=FOLDER / "report.png", clip={**top, "height": 398})


def check(page: Page) -> None:
    readme_picture(page)

    fault(page, "room-exclusive-to", "--case room/repair")
    listed = subprocess.check_output(["tickspec", "list", "--rules"]).splitlines()
    rules = [rule for rule in listed if rule.startswith((b"room.", b"stdio."))]
    expect(page.locator(".rules tr")).to_have_count(len(rules))
    for shown in (
        ".rules .passed",
        ".rules .failed",
        ".rules .unchecked",
        ".moment .repair",
    ):
        expect(page.locator(shown).first).to_be_visible()

    fault(page, "stack-no-retry", "--case stack/outage/lost-repair")
    expect(page.locator(".moment .lost").first).to_be_visible()

    fault(page, "predictor-no-replay", "--role predictor --engine vectors")
    for series in ("authoritative", "predicted", "shown", "expected"):
        expect(page.locator(".charts").first).to_contain_text(series)

    fault(page, "replica-plays-by-arrival", "--case replica/remote/old-packet")
    for series in ("the server", "player 0", "player 1"):
        expect(page.locator(".charts").first).to_contain_text(series)

    show(page, "sweep", "simulate --delay 50 --sweep loss=0,5%,10%,20%,30%")
    expect(page.locator(".charts svg[role=img]")).to_have_count(4)

    (FOLDER / "long.json").write_text(json.dumps(LONG_TRACE))
    show(page, "long", "replay long.json")
    expect(page.locator(".moment")).to_have_count(10_000)
    page.get_by_text("Go to where it breaks").click()
    expect(page.locator(".breaks strong")).to_be_in_viewport()
    assert page.evaluate("document.body.scrollHeight") < 12_000
    page.locator(".sequence > details > summary").click()
    middle = page.locator(".sequence details details").nth(25)
    middle.locator("summary").click()
    expect(middle.locator(".moment").first).to_be_visible()

    show(page, "markup", "check --case room/tail", sys.executable, "-c", RUDE_ADAPTER)
    expect(page.locator("h1")).to_contain_text(MARKUP)
    expect(page.locator("pre").last).to_contain_text(MARKUP)
    expect(page.locator("img, script")).to_have_count(0)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 1500})
        requests: list[str] = []
        page.on("request", lambda request: requests.append(request.url))
        check(page)
        assert all(url.endswith(".html") for url in requests), requests
    print(f"the pages work; screenshots are in {FOLDER}")


if __name__ == "__main__":
    main()
