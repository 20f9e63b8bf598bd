import os
import re
import shutil
import subprocess

import pytest

import assaygym

ATTACK = "</pre></script><script>document.title = 'taken'</script><img src=x onerror=\"document.title='taken'\">"


@pytest.fixture
def page(play, tmp_path):
    play(
        f"{ATTACK}\n```python\nprint({ATTACK!r})\n```", "RIGHT", env="bam/gas-volume-v0", provenance={"policy": ATTACK}
    )
    path = play("no idea")
    assert assaygym.view(path, tmp_path / "page.html", env="stem/bonnor-ebert-v0", count=2) == 3
    return tmp_path / "page.html"


def test_the_page_is_self_contained_and_replies_stay_text(page):
    html = page.read_text()
    assert html.count("<script") == 2
    assert "&lt;script&gt;document.title" in html
    assert not re.search(r"<[^>]*(src|href)=\"[^#]", html)


def test_in_a_browser_the_picture_shows_and_the_filters_work(page, tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not installed")
    driver = tmp_path / "driver.html"
    driver.write_text(
        """<iframe src="page.html"></iframe><script>onload = async () => {
        const page = frames[0].document, seen = [page.title];
        const shown = () => page.querySelector("article:not([hidden]) h2")?.textContent ?? "none";
        const set = (selector, value) => {
          const control = page.querySelector(selector);
          control.value = value;
          control.dispatchEvent(new Event("input", {bubbles: true}));
          seen.push(page.querySelector("output").textContent, shown());
        };
        seen.push(shown(), page.querySelector("article:not([hidden]) img").src.slice(0, 14));
        set("[name=outcome]", "not played");
        set("[name=outcome]", "");
        set("[type=search]", "NO IDEA");
        document.body.textContent = seen.join("|");
        }</script>"""
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --allow-file-access-from-files --dump-dom" + " --no-sandbox" * (
        os.geteuid() == 0
    )
    command = [chromium, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", driver.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert re.search("<body>(.*)</body>", dom, re.DOTALL)[1].strip().split("|") == [
        "assaygym episodes",
        "bam/gas-volume-v0:train:1:0",
        "data:image/png",
        *("1 of 3", "stem/bonnor-ebert-v0:train:1:1"),
        *("3 of 3", "bam/gas-volume-v0:train:1:0"),
        *("1 of 3", "stem/bonnor-ebert-v0:train:1:0"),
    ]


def test_a_tasks_picture_is_drawn_once_for_all_its_episodes(play, tmp_path, monkeypatch):
    from assaygym.trajectories import view

    drawn = []
    monkeypatch.setattr(view, "png", lambda image: drawn.append(image) or b"")
    for answer in range(3):
        path = play(f'{{"x": {answer}}}', env="bam/gas-volume-v0")
    assert (assaygym.view(path, tmp_path / "page.html"), len(drawn)) == (3, 1)
