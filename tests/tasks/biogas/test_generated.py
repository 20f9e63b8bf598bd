import base64
import itertools
import json
import random
import re
from dataclasses import replace

import gymnasium as gym
import pytest

from assaygym.graders.plant import Component, Connection, Plant, compare
from assaygym.tasks.biogas._telling import documents
from assaygym.tasks.task import Attachment

FAMILIES = ["biogas/specified-v0", "biogas/underspecified-v0"]


def tasks(env_id, seeds, **options):
    env = gym.make(env_id, **options).unwrapped
    for seed in seeds:
        env.reset(seed=seed)
        yield env


@pytest.mark.parametrize("count", [2, pytest.param(25, marks=pytest.mark.slow)])
@pytest.mark.parametrize("modality", ["text", "image", "hybrid", "pdf"])
@pytest.mark.parametrize("style", ["prose", "terse"])
@pytest.mark.parametrize("language", ["en", "de"])
def test_a_reader_of_the_input_who_asks_for_what_it_lacks_builds_the_plant(
    language, style, modality, count, reading, monkeypatch
):
    """The reader gets the sketch's shapes and the PDF's text as they are about to be drawn."""
    drawn = {}

    def keep(sketch, text=""):
        drawn.update(sketch=sketch, text=text)
        return Attachment("sketch.png", "image/png", b"")

    monkeypatch.setattr(documents, "as_png", keep)
    monkeypatch.setattr(documents, "as_pdf", lambda title, text, sketch: keep(sketch, text))
    options = {"language": language, "style": style, "modality": modality}
    for env_id, level in itertools.product(FAMILIES, (1, 2, 3)):
        for env in tasks(env_id, range(count), level=level, salt=f"read {options} {count}", **options):
            text = drawn.get("text") or env.task.public.text.partition("<description>\n")[2].partition("\n</")[0]
            found = reading(language)
            if sketch := drawn.get("sketch"):
                found.sketch(sketch)
            getattr(found, style)(text)
            if sketch:
                text += "\n".join([*sketch.notes, *("|".join(box.lines) + "|" for box in sketch.boxes.values())])
            gaps = found.gaps(text)
            assert bool(gaps) == ("under" in env_id)
            if gaps:
                found.answers(env.step(json.dumps({"open_questions": gaps}))[0])
            info = env.step(found.program())[4]
            assert info["success"], (info, text)


@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize("env_id", FAMILIES)
def test_the_solution_succeeds_and_every_mistake_is_a_wrong_answer(env_id, level, play):
    for seed, env in enumerate(tasks(env_id, range(2), level=level)):
        assert play(env, env.solution(), seed=seed)["success"]
        assert {play(env, actions, seed=seed)["outcome"] for actions in env.mistakes().values()} == {"wrong_answer"}


def single_edits(plant):
    """Each edit, with the one score that it should lower."""
    for connection in plant.connections:
        yield "completeness", replace(plant, connections=tuple(set(plant.connections) - {connection}))
    for item in plant.components:
        others = tuple(other for other in plant.components if other is not item)
        yield "completeness", Plant(others, tuple(edge for edge in plant.connections if item.id not in edge[:2]))
        yield "no_inventions", replace(plant, components=(*plant.components, replace(item, id="copy")))
        for name, value in item.values.items():
            wrong = replace(item, values={**item.values, name: "other" if isinstance(value, str) else value * 1.02})
            yield "measures", replace(plant, components=(*others, wrong))
        for other, medium in zip(plant.components[:6], itertools.cycle(["liquid", "gas", "default"])):
            if (added := Connection(item.id, other.id, medium)) not in plant.connections:
                yield "no_inventions", replace(plant, connections=(*plant.connections, added))
    yield "no_inventions", replace(plant, components=(*plant.components, Component("pump", "mixer", {})))


@pytest.mark.parametrize(("plants", "edits"), [(3, 15), pytest.param(10, 80, marks=pytest.mark.slow)])
@pytest.mark.parametrize("level", [1, 2, 3])
def test_a_single_omission_wrong_value_or_addition_lowers_only_its_own_score(level, plants, edits):
    rng = random.Random(level)
    for env in tasks(FAMILIES[0], range(plants), level=level):
        reference = env.task.point.reference
        every = list(single_edits(reference.plant()))
        for expected, plant in rng.sample(every, min(edits, len(every))):
            mixed = replace(plant, components=tuple(rng.sample(plant.components, len(plant.components))))
            checks = compare(reference, mixed).verdict().checks
            assert [name for name, value in checks.items() if value < 1] == [expected]


@pytest.mark.parametrize(
    ("level", "tank_counts", "present", "absent"),
    [
        (1, (2, 6), ["add_chp", "add_bgaa", "Separator", "'F2'"], ["add_heating", "'B2'", "open", "correction"]),
        (
            2,
            (4, 8),
            ["add_heating", "'B2'", "taps-open-store", r"'N\d', 'F\d', 'liquid'"],
            ["misses-correction", " mm"],
        ),
        (3, (8, 12), ["misses-correction", " mm", " MW", "circumference", "roof vol", "freeboard"], []),
    ],
)
def test_each_level_has_its_own_features(level, tank_counts, present, absent):
    texts = [
        f"{env.task.point.content} {env.solution()[-1]} {list(env.mistakes())}"
        for env in tasks(FAMILIES[0], range(40), level=level)
    ]
    counts = [text.count("add_digester") for text in texts]
    assert tank_counts[0] <= min(counts) < max(counts) <= tank_counts[1]
    assert [pattern for pattern in (*present, *absent) if re.search(pattern, "\n".join(texts))] == present


def test_splits_share_no_plant():
    units = [
        {env.task.unit for env in tasks("biogas/all-v0", range(15), split=split)}
        for split in ("train", "validation", "test")
    ]
    assert len(set.union(*units)) == 45


def test_the_plant_does_not_depend_on_how_it_is_told():
    tellings = [{}, {"language": "de"}, {"style": "terse"}, {"modality": "hybrid"}]
    told = [next(tasks(FAMILIES[1], [3], **options)).task for options in tellings]
    assert len({(task.unit, task.private.solution().program) for task in told}) == 1
    assert len({task.public.text for task in told}) == len(tellings)


def test_wrong_programs_are_the_longer_about_half_the_time():
    longer = [
        len(attempt.program) > len(env.task.private.solution().program)
        for level in (1, 2, 3)
        for env in tasks("biogas/all-v0", range(30), level=level)
        for attempt in env.task.private.mistakes().values()
    ]
    assert 0.4 <= sum(longer) / len(longer) <= 0.6


def test_leaving_any_one_hidden_argument_to_its_default_fails():
    for env in tasks(FAMILIES[1], range(3), level=2):
        program, point = env.solution()[-1], env.task.point
        for name, _, argument in (key.partition(".") for key in point.missing):
            guessed = re.sub(rf"(\('{name}'.*), {argument}=[^,)]+", r"\1", program)
            if guessed != program:
                env.reset(options={"task": str(env.episode.built.id)})
                assert env.step(guessed)[4]["checks"]["measures"] < 1


@pytest.mark.parametrize(("modality", "magic"), [("image", b"\x89PNG"), ("hybrid", b"\x89PNG"), ("pdf", b"%PDF")])
def test_pictures_and_documents_arrive_as_attachments_and_in_messages(modality, magic):
    env = gym.make(FAMILIES[0], modality=modality).unwrapped
    (attachment,) = env.reset(seed=0)[1]["attachments"]
    assert base64.b64decode(attachment["data"]).startswith(magic)
    assert attachment["data"] in json.dumps(env.messages())


def test_one_turn_is_too_few_to_ask():
    with pytest.raises(ValueError, match="max_turns=2"):
        gym.make(FAMILIES[1], max_turns=1)
