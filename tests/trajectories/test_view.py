"""The page is driven in the system's Chromium, with the keyboard and the mouse, as a user would."""

import json
import os
import re
import shutil

import gymnasium as gym
import pytest
from playwright.sync_api import expect, sync_playwright

import assaygym
from assaygym.envs.replies import fenced, tagged_call

ATTACK = "</pre></script><script>document.title = 'taken'</script><img src=x onerror=\"document.title='taken'\">"
SHOWN = "article:visible"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def opened(browser, tmp_path):
    """opened(paths, ...) writes the page, and opens it in a new tab. A script error or a request fails the test."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 720}), []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))

    def open_page(paths, **choices):
        assaygym.view(paths, tmp_path / "page.html", force=True, **choices)
        page = context.new_page()
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture
def mixed(play):
    """Four episodes: a success and a near miss on one task, a failure on another, and one of another suite."""
    env = gym.make("stem/bonnor-ebert-v0")
    env.reset(seed=0)
    play("RIGHT")
    play(json.dumps(env.task.private.reference | {"flux_jy": 1e9}), provenance={"sample": 1})
    play("no clue at all", seed=1)
    return play("RIGHT", env="nasa/correlated-replicates-v0")


def titles(page):
    return page.locator(f"{SHOWN} section summary").all_inner_texts()


def test_the_page_is_self_contained_and_what_models_write_stays_text(play, opened, tmp_path):
    labels = {"policy": ATTACK, "system_prompt": ATTACK, "error": ATTACK, "sampling": {ATTACK: ATTACK}}
    path = play(f"{ATTACK}\n{fenced(f'print({ATTACK!r})')}", "RIGHT", env="bam/gas-volume-v0", provenance=labels)
    play(json.dumps({"mass_msun": ATTACK}))
    page = opened(path)
    expect(page.locator(SHOWN)).to_contain_text(ATTACK)
    assert page.locator(f"{SHOWN} img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 500
    page.goto(f"{page.url}#episode={ATTACK}")
    expect(page.locator("#notice")).to_have_text(f"This page has no episode {ATTACK}.")
    assert (page.title(), page.locator("script").count()) == ("assaygym episodes", 2)
    assert not re.search(r"<[^>]*(src|href)=\"[^#]", (tmp_path / "page.html").read_text())


def test_each_failure_says_why_and_a_flag_leaves_the_feedback_out(play, opened, tmp_path):
    play(fenced("from pyadm1 import BiogasPlant\nplant = BiogasPlant('p')\nplant.no_such()"), env="biogas/specified-v0")
    play("no idea")
    play(abort="provider_error", provenance={"error": "InternalServerError: 500"})
    path = play('{"mass_msun": 1, "radius_au": 1, "central_density_cm3": 1, "flux_jy": 1}')
    env = gym.make("stem/bonnor-ebert-v0")
    env.reset(seed=0)
    reference = repr(env.task.private.reference["radius_au"])

    page = opened(path, pictures=False)
    reasons = page.locator(".why").all_text_contents()
    assert "Traceback" in reasons[0] and "no_such" in reasons[0]
    assert "the reply holds no JSON object" in reasons[1]
    assert "InternalServerError: 500" in reasons[2]
    assert f"radius_au is 1, not {reference}" in reasons[3]
    expect(page.locator("#warning")).to_contain_text("feedback, which can name reference values")

    page = opened(path, pictures=False, feedback=False)
    assert reference not in (tmp_path / "page.html").read_text()
    assert page.locator("#warning").count() == 0
    assert "raised an error" in page.locator(".why").first.inner_text()


def test_the_address_holds_the_filters_and_the_episode_whatever_the_order_of_the_files(mixed, opened, tmp_path):
    page = opened(mixed)
    page.locator("nav a").nth(2).click()
    page.select_option("[name=suite]", "nasa")
    assert page.locator("[name=family] option:not([hidden])").all_inner_texts() == [
        "all",
        "nasa/correlated-replicates-v0",
    ]

    (tmp_path / "reversed.jsonl").write_text("\n".join(reversed(mixed.read_text().splitlines())))
    elsewhere = opened(tmp_path / "reversed.jsonl")
    elsewhere.goto(page.url)
    elsewhere.reload()
    for tab in (page, elsewhere):
        expect(tab.locator(SHOWN)).to_contain_text("no clue at all")
        expect(tab.locator("[name=suite]")).to_have_value("nasa")
        expect(tab.locator("output")).to_have_text("1 of 4")
    page.go_back()
    expect(page.locator("[name=suite]")).to_have_value("")
    expect(page.locator("output")).to_have_text("4 of 4")


def test_failures_scores_and_words_filter_the_list(mixed, opened):
    page = opened(mixed, env="stem/bonnor-ebert-v0", count=3)
    for name, value, listed in [("outcome", "not played", 1), ("outcome", "failed", 2)]:
        page.select_option(f"[name={name}]", value)
        expect(page.locator("nav a:visible")).to_have_count(listed)
    page.locator("[name=from]").press_sequentially("0.5")
    expect(page.locator("nav a:visible")).to_have_text([re.compile(r"wrong_answer\s+0\.75")])
    page.fill("[name=from]", "")
    page.locator("[name=search]").press_sequentially("ALL  clue ")
    expect(page.locator("nav a:visible")).to_have_text([re.compile("bad_format")])
    page.fill("[name=search]", "nowhere")
    expect(page.locator("#notice")).to_have_text("No episode matches these filters.")


def test_the_whole_reply_is_shown_and_the_block_that_ran_is_marked(play, opened):
    calls = f"BEFORE {tagged_call('python', {'code': '6 * 7'})} BETWEEN {tagged_call('nothing', {})} AFTER"
    blocks = f"<think>HMM</think>{fenced('print(1)')}\nor rather\n{fenced('print(2)')}"
    native = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "python", "arguments": "{oops"}}]}
    page = opened(play(calls, blocks, native, "<tool_call>{broken</tool_call>", "RIGHT", max_turns=5))
    turns = page.locator(f"{SHOWN} section")
    assert turns.nth(0).locator(".prose").all_inner_texts() == ["BEFORE", "BETWEEN", "AFTER"]
    assert titles(page)[:3] == ["python(code)", "nothing()", "the reply as it was sent"]
    assert titles(page)[5:8] == ["reasoning", "python block: not run", "python block: run"]
    assert "{oops" in turns.nth(2).text_content() and "{broken" in turns.nth(3).inner_text()
    assert turns.nth(4).locator(".code").inner_text().startswith('{\n  "mass_msun": ')


def test_a_regraded_episode_shows_both_verdicts(play, edit, opened):
    again = {"success": False, "score": 0.5, "checks": {"flux_jy": 0.0}, "outcome": "wrong_answer"}
    page = opened(edit(play("RIGHT"), lambda episode: episode.update(regraded=again)))
    expect(page.locator("nav a")).to_contain_text("success → wrong_answer")
    expect(page.locator(SHOWN)).to_contain_text("Regraded: wrong_answer score 0.500")
    expect(page.locator(SHOWN)).to_contain_text("Graded again for this page, the episode ends in success.")


def test_a_pdf_is_on_the_page_and_a_picture_can_be_enlarged(opened):
    page = opened([], env="biogas/specified-v0", modality="pdf", count=1)
    address = page.locator(f"{SHOWN} figcaption a").get_attribute("href")
    assert page.locator(f"{SHOWN} iframe").get_attribute("src").startswith("blob:")
    with page.expect_download() as download:
        page.evaluate("href => Object.assign(document.createElement('a'), {href, download: 'a.pdf'}).click()", address)
    assert download.value.path().read_bytes().startswith(b"%PDF")

    small = page.locator(".enlarge img").bounding_box()["width"]
    page.locator(".enlarge").click()
    assert page.locator("dialog img").bounding_box()["width"] >= 2 * small - 4
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()


def test_the_keyboard_goes_from_the_list_to_the_episode_and_back(mixed, opened):
    page = opened(mixed)
    page.focus("[name=search]")
    for key in ("Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(SHOWN)).to_be_focused()
    expect(page.locator(SHOWN)).to_contain_text("wrong_answer")
    for key in ("j", "j", "k", "Escape"):
        page.keyboard.press(key)
    expect(page.locator("nav a").nth(2)).to_be_focused()
    expect(page.locator(SHOWN)).to_contain_text("no clue at all")


def test_two_episodes_of_a_task_stand_side_by_side_and_keep_their_places(mixed, opened):
    page = opened(mixed)
    page.set_viewport_size({"width": 1280, "height": 500})
    page.locator(SHOWN).get_by_role("link", name="compare").click()
    page.reload()
    left, right = (article.bounding_box() for article in page.locator(SHOWN).all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    assert page.locator(SHOWN).nth(1).locator(".checks li").all_inner_texts()[:2] == ["content_correct 0", "flux_jy 0"]

    page.locator(SHOWN).first.evaluate("article => article.scrollTop = 90")
    page.locator("nav a").nth(3).click()
    page.go_back()
    assert page.locator(SHOWN).first.evaluate("article => article.scrollTop") == 90


def test_rows_show_what_sets_their_episodes_apart(play, opened):
    play("RIGHT", provenance={"sampling": {"temperature": 0.7}, "usage": {"cost": 0.00023129999999999998}})
    page = opened(play("RIGHT", tools=False, provenance={"sample": 3, "system_prompt": "Be brief."}))
    first, second = page.locator("nav a").all_inner_texts()
    assert "temperature=0.7" in first and "tools=False" in second and "sample 3" in second and "split" not in first
    expect(page.locator(SHOWN)).to_contain_text("cost 0.0002313 ")
    page.locator("nav a").nth(1).click()
    expect(page.locator(SHOWN).get_by_text("Be brief.", exact=True)).to_be_visible()


def test_on_a_small_screen_an_episode_has_the_whole_window_and_wide_output_scrolls(play, opened):
    page = opened(play(fenced("print('wide ' * 200)")))
    page.set_viewport_size({"width": 740, "height": 360})
    page.locator("nav a").click()
    assert page.locator(SHOWN).bounding_box()["height"] == 360
    assert page.locator(".output").evaluate("block => block.scrollWidth > 5 * block.clientWidth")


def test_a_tasks_picture_is_drawn_once_for_all_its_episodes_and_progress_is_told(play, tmp_path, monkeypatch):
    from assaygym.trajectories import view

    drawn, progress = [], []
    monkeypatch.setattr(view, "png", lambda image: drawn.append(image) or b"")
    for answer in range(3):
        path = play(f'{{"x": {answer}}}', env="bam/gas-volume-v0")
    assert assaygym.view(path, tmp_path / "page.html", on_progress=lambda *told: progress.append(told)) == 3
    assert (len(drawn), progress) == (1, [(1, 3), (2, 3), (3, 3)])
