import copy
import json
import re
import shutil

import gymnasium as gym
import pytest

from assaygym.tasks.biogas import export_dataset, score_candidates, validate_dataset


def test_all_real_data_points_load_and_their_solutions_succeed_and_their_mistakes_fail(real_env, play):
    assert len(real_env.supply) == 16
    for seed in range(16):
        real_env.reset(seed=seed)
        assert play(real_env, real_env.solution(), seed=seed)["success"]
        if seed % 4 == 0:
            assert not any(play(real_env, actions, seed=seed)["success"] for actions in real_env.mistakes().values())


def test_each_candidate_lowers_exactly_the_scores_listed_for_it(shared, real_env, play):
    folder = shared / "biogas/candidates"
    for case in json.loads((folder / "candidates.json").read_text()):
        reply = f"```python\n{(folder / case['file']).read_text()}```"
        checks = play(real_env, [reply], options={"task": case["datapoint"]})["checks"]
        assert [name for name, value in checks.items() if value < 1] == case["should_drop"], case["file"]


@pytest.mark.parametrize("plant", ["BGA1", "BGA2"])
@pytest.mark.parametrize("variant", ["sketch", "terse_de", "text_de", "text_en"])
def test_what_a_real_description_lacks_can_be_asked_for_within_the_budget_without_knowing_ids(plant, variant, real_env):
    real_env.reset(options={"task": f"{plant}_{variant}"})
    questions = [
        "Temperatur aller Behälter?",
        "Gasraum aller Behälter?",
        "Füllgrad?",
        "Wohin fließt der Gärrest?",
        "Wohin geht das Gas?",
    ]
    units = {
        "BGA1": ["Daten der Aufbereitung", "Bauart des Separators?", "Woher wird der Separator beschickt?"],
        "BGA2": ["Wirkungsgrade des BHKW?"],
    }
    reply = real_env.step(json.dumps({"open_questions": questions + units[plant]}))[0]
    assert set(real_env.task.point.missing) <= set(re.findall(r"^- (\S+):", reply, re.MULTILINE))
    assert "N1.fill_fraction: 0.9" in reply
    assert re.search(r"gas_routing: .*G1->(bgaa|bhkw)", reply)


def test_each_family_takes_the_data_points_of_its_regime(shared):
    env = gym.make("biogas/specified-v0", source=shared / "biogas/dataset").unwrapped
    assert {env.reset(seed=seed)[1]["task_id"].endswith("_full") for seed in range(16)} == {True}
    assert (len(env.supply), env.task.unit) == (8, "BGA2")


@pytest.mark.parametrize(
    "option", [{"language": "en"}, {"language": "de"}, {"style": "terse"}, {"modality": "text"}, {"level": 2}]
)
def test_options_of_generated_tasks_are_refused_with_a_source(option, shared):
    with pytest.raises(ValueError, match=next(iter(option))):
        gym.make("biogas/all-v0", source=shared / "biogas/dataset", **option)


@pytest.mark.parametrize(("modality", "level"), [("text", 3), ("hybrid", 1), ("pdf", 1)])
def test_exported_tasks_load_as_the_same_tasks(modality, level, tmp_path):
    ids = export_dataset(tmp_path, 2, level=level, split="validation", modality=modality, language="de")
    generated = gym.make("biogas/all-v0", level=level, split="validation", modality=modality, language="de").unwrapped
    loaded = gym.make("biogas/all-v0", source=tmp_path, split="validation").unwrapped
    for seed, name in enumerate(ids):
        generated.reset(seed=seed)
        loaded.reset(options={"task": name})
        assert loaded.task.point == generated.task.point


def test_exported_gold_programs_are_right(tmp_path):
    for name in export_dataset(tmp_path / "set", 3, level=2):
        shutil.copy(tmp_path / "set" / name.partition("_")[0] / "gold.py", tmp_path / f"{name}.py")
    assert [row["outcome"] for row in score_candidates(tmp_path, tmp_path / "set")] == ["success"] * 3


POINT = {
    "id": "P_text",
    "input": {"modality": "text", "language": "de", "content": "Ein Fermenter für Gülle."},
    "regime": "underspecified",
    "reference": {
        "components": [
            {"id": "F1", "type": "Digester", "params": {"V_liq": {"value": 870, "accept": {"min": 869, "max": 871}}}},
            {"id": "dome", "type": "GasStorage", "params": {"storage_type": {"value": "dome"}}},
            {"id": "F2", "type": "Digester", "params": {"_same_as": "F1"}},
            {"id": "torch", "type": "Flare", "params": {"destruction_efficiency": {"value": 0.9}}},
            {"id": "boiler", "type": "Boiler", "obligation": "missing_ask"},
            {"id": "mixer", "type": "Mixer"},
        ],
        "connections": [{"from": "F1", "to": "dome", "type": "gas"}, {"from": "dome", "to": "torch", "type": "gas"}],
    },
    "oracle": {"F1.V_liq": 870},
}


def test_the_solution_is_written_from_any_reference(tmp_path, play):
    (tmp_path / "point.json").write_text(json.dumps(POINT, indent=1, ensure_ascii=False), "utf-8-sig", newline="\r\n")
    env = gym.make("biogas/underspecified-v0", source=tmp_path).unwrapped
    assert "Ein Fermenter für Gülle." in env.reset(seed=0)[0]
    assert play(env, env.solution(), seed=0)["success"]


@pytest.mark.parametrize(
    ("path", "value", "field"),
    [
        ("regime", "vague", "regime"),
        ("id", "../up", "id"),
        ("input/content", " ", "input.content"),
        ("input/modality", "image", "input.image_path"),
        ("input/image_path", "absent.png", "input.image_path"),
        ("input/image_path", "point.json", "input.image_path"),
        ("input/image_path", "../outside.png", "input.image_path"),
        ("oracle/F1.V_liq", [1], "oracle.F1.V_liq"),
        ("reference", 3, "reference"),
        ("reference/components/0/type", "Tank", "reference.components[0].type"),
        ("reference/components/1/id", "F1", "reference.components[1].id"),
        ("reference/components/0/params/V_liq/value", "870", "reference.components[0].params.V_liq.value"),
        ("reference/components/0/params/V_liq/value", 900, "reference.components[0].params.V_liq.accept"),
        ("reference/components/0/params/V_liq/accept", {"min": 1}, "reference.components[0].params.V_liq.accept.max"),
        ("reference/components/2/params/_same_as", "F2", "reference.components[2].params._same_as"),
        ("reference/components/2/params/_same_as", "F7", "reference.components[2].params._same_as"),
        ("reference/connections/1/to", "nowhere", "reference.connections[1].to"),
        ("reference/connections/1/type", "steam", "reference.connections[1].type"),
    ],
)
def test_a_fault_is_reported_with_its_file_and_field(path, value, field, tmp_path):
    point = holder = copy.deepcopy(POINT)
    *steps, last = path.split("/")
    for step in steps:
        holder = holder[int(step) if step.isdigit() else step]
    holder[last] = value
    (tmp_path / "outside.png").write_bytes(b"\x89PNG")
    file = tmp_path / "set/point.json"
    file.parent.mkdir()
    file.write_text(json.dumps(point))
    (problem,) = validate_dataset(file.parent)[1]
    assert problem.startswith(f"{file}: {field}: ")
    with pytest.raises(ValueError, match=re.escape(field)):
        gym.make("biogas/all-v0", source=file.parent)


def test_validation_goes_on_past_a_file_at_fault(tmp_path):
    ids = export_dataset(tmp_path, 3)
    files = [next(tmp_path.glob(f"*/{name}.json")) for name in ids]
    files[0].write_text("{")
    files[1].unlink()
    valid, problems = validate_dataset(tmp_path)
    assert valid == ids[2:]
    assert "not JSON" in problems[0] and "no such file" in problems[1]


def test_keywords_in_another_letter_case_give_the_same_task(shared, tmp_path):
    clean = shared / "biogas" / "dataset" / "BGA1" / "BGA1_text_en.json"
    point = json.loads(clean.read_text(encoding="utf-8"))
    for item in (point, point["input"], *point["reference"]["components"], *point["reference"]["connections"]):
        for key in item.keys() & {"regime", "language", "type", "obligation", "confidence"}:
            item[key] = item[key].upper()
    (tmp_path / "typed.json").write_text(json.dumps(point))
    envs = [gym.make("biogas/underspecified-v0", source=path) for path in (clean, tmp_path / "typed.json")]
    assert envs[0].reset(seed=0) == envs[1].reset(seed=0)
    assert envs[0].task.private.reference == envs[1].task.private.reference


def test_a_data_point_at_fault_is_left_out_of_an_environment_and_stops_a_scoring(tmp_path):
    ids = export_dataset(tmp_path, 3)
    next(tmp_path.glob(f"*/{ids[0]}.json")).write_text("{")
    with pytest.warns(UserWarning, match=f"left out.*{ids[0]}.json: the file is not JSON"):
        assert len(gym.make("biogas/all-v0", source=tmp_path).unwrapped.supply) == 2
    with pytest.raises(ValueError, match="not JSON"):
        score_candidates(tmp_path, tmp_path)
