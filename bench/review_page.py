"""Times the review page in Chromium, on Linux, for a pack whose tracks each hold the same takes.

python -m bench.review_page WORK_FOLDER TAKE... [--tracks 100]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

LOOPKILN = (sys.executable, "-m", "pipeline")
REPEATS = 3
UNTIL = """async (key) => {
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  for (let waits = 0; !(CONDITION); waits++) {
    if (waits > 3000) throw new Error(`Nothing came of "${key}". Takes must pass, with several cuts.`);
    await new Promise((wake) => setTimeout(wake, 10));
  }
}"""
DRAG_KEY = """() => {
  KEYS.d = ["", (at) => tryCut(at, { span: [at.loop.cut.startS, spanOf(at.loop)[1] - 5] })];
  KEYS.s = ["", (at) => takeUp(at, "pick")];
}"""
PLAYS = "playing?.sound && !saving"
SAVED = "!saving && /picked|again/.test(byId('notice').textContent)"
STEPS = (
    ("w", PLAYS, "the first wrap plays"),
    ("j", PLAYS, "the next track plays"),
    ("l", PLAYS, "a rival plays"),
    ("s", SAVED, "a pick is confirmed"),
    ("u", SAVED, "the pick is undone"),
    ("n", PLAYS, "another cut is made, checked and playing"),
    ("s", SAVED, "that cut is confirmed"),
    ("u", SAVED, "that cut is undone"),
    ("d", PLAYS, "a dragged cut is made, checked and playing"),
)


def build_pack(root: Path, takes: list[Path], tracks: int) -> None:
    """One track is checked, and the others are hard links to its files."""

    def check(count: int) -> None:
        (root / "pack.toml").write_text("".join(f'[[track]]\nid = "t{n}"\n' for n in range(count)))
        subprocess.run([*LOOPKILN, "check", root, "--all", "--jobs", "1"], stdout=subprocess.DEVNULL)

    (root / "takes" / "t0").mkdir(parents=True)
    for take in takes:
        shutil.copy2(take, root / "takes" / "t0")
    check(1)
    for number in range(1, tracks):
        for folder in (root / "takes", root / "loops"):
            shutil.copytree(folder / "t0", folder / f"t{number}", copy_function=os.link)
    check(tracks)


def time_page(page: Page, link: str, server_pid: int) -> dict[str, tuple[float, ...]]:
    """For each step: wall seconds, the server's CPU seconds, and those of the page's main thread."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable")

    def clocks() -> tuple[float, ...]:
        ticks = Path(f"/proc/{server_pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        metrics = {m["name"]: m["value"] for m in devtools.send("Performance.getMetrics")["metrics"]}
        return time.perf_counter(), sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), metrics["ThreadTime"]

    def since(started: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(now - then for now, then in zip(clocks(), started, strict=True))

    def press(key: str, condition: str) -> tuple[float, ...]:
        page.evaluate(UNTIL.replace("CONDITION", "!session.checking.length"), "Shift")
        # A decision needs a second of listening.
        page.wait_for_timeout(1500)
        started = clocks()
        page.evaluate(UNTIL.replace("CONDITION", condition), key)
        return since(started)

    # The page's own clock starts again with each document.
    started = (*clocks()[:2], 0.0)
    page.goto(link)
    page.evaluate("new Promise(requestAnimationFrame)")
    steps = {"the page is drawn": since(started)}
    page.evaluate(DRAG_KEY)
    for key, condition, name in STEPS:
        steps[name] = press(key, condition)
    return steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("takes", type=Path, nargs="+")
    parser.add_argument("--tracks", type=int, default=100)
    options = parser.parse_args()
    root = options.work / f"review-{options.tracks}"
    if not root.exists():
        build_pack(root, options.takes, options.tracks)
    command = [*LOOPKILN, "review", str(root), "--no-open"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            link = server.stdout.readline().strip()
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--autoplay-policy=no-user-gesture-required"]
            )
            page = browser.new_page()
            runs = [time_page(page, link, server.pid) for _ in range(REPEATS)]
        finally:
            server.terminate()
    print("  wall server   page")
    for name in runs[0]:
        medians = map(statistics.median, zip(*(run[name] for run in runs), strict=True))
        print(*(f"{seconds:6.2f}" for seconds in medians), f"s until {name}")


if __name__ == "__main__":
    main()
