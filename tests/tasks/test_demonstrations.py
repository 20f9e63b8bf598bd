"""The expert of the five source suites, and the mistakes that take its form."""

import ast
import contextlib
import io
import json
import re

import gymnasium as gym
import pytest

import assaygym
from assaygym.envs.driver import play_expert
from assaygym.tasks import calculation_programs, catalogue
from assaygym.tasks._deriving.layout import laid_out
from assaygym.tasks.calculation import tolerances_apart

SUITES = ("stem/", "nasa/", "bam/", "cad/", "biogas/")
FAMILIES = [name for name in catalogue.family_ids() if name.startswith(SUITES) and catalogue.family(name).draw]
LEVELS = [(name, level) for name in FAMILIES for level in catalogue.family(name).levels if level <= 3]
CALCULATIONS = [
    (name, level) for name, level in LEVELS if {"source_task", "collection"} & catalogue.family(name).tags.keys()
]
REPLICATES = "nasa/correlated-replicates-v0"
QUICK = [
    (REPLICATES, 2),
    ("nasa/controller-response-time-v0", 1),
    ("nasa/self-heating-slab-v0", 1),
    ("stem/bonnor-ebert-v0", 3),
    ("stem/genus-two-frobenius-v0", 3),
    ("stem/underdominant-wave-v0", 2),
]
#: Inputs that the prompt gives in another form than their digits.
RESTATED = {
    ("nasa/housekeeping-word-v0", "octets"): "in hexadecimal",
    ("nasa/three-point-cross-v0", "offspring"): "with spaces between the alleles",
    ("stem/ammonia-equilibrium-v0", "temperature_k"): "in °C",
}


def started(env_id, seed=0, **options):
    env = gym.make(env_id, **options).unwrapped
    env.reset(seed=seed)
    return env


def printed(program):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(program, {"__name__": "__main__"})
    return json.loads(output.getvalue())


def digits(number):
    """The significant digits, which a change of unit by a power of ten keeps."""
    return f"{abs(float(number)):.9e}".partition("e")[0]


def inputs_not_given(env_id, program, prompt):
    given = {
        digits(number) for number in re.findall(r"\d+\.?\d*", prompt + re.sub(r"(?<=\d)[, ](?=\d{3})", "", prompt))
    }
    (case,) = [node for node in ast.parse(program).body if getattr(node, "name", "") == "Case"]
    return [
        field.target.id
        for field in case.body
        for node in ast.walk(field)
        if isinstance(node, ast.Constant) and (env_id, field.target.id) not in RESTATED
        if (type(node.value) in (int, float) and digits(node.value) not in given)
        or (isinstance(node.value, str) and node.value not in prompt)
    ]


def check_programs(env_id, level):
    env = started(env_id, level=level)
    task, shown = env.task, env.task.demonstration()
    if "class Case" not in (right := shown.solution().program):
        return  # it reads a file, and the audit runs its programs
    fields, mistakes = task.public.answer.fields, task.private.mistakes()
    assert printed(right).keys() == fields.keys()
    assert tolerances_apart(fields, printed(right), task.private.reference) < 0.5
    for name in (None, *mistakes):
        program = shown.mistake(name).program if name else right
        assert not inputs_not_given(env_id, program, task.public.text)
        assert not re.search(r"\brequire(_margin)?\(|Redraw|solve\(replace|\*\*right|def .*=(True|False)", program)
        if name:
            answer = printed(program)
            assert answer.keys() == fields.keys()
            assert f"def {name.replace('-', '_')}(" not in program
            assert tolerances_apart(fields, answer, task.private.reference) > 1
            # At level 3 the program inverts the wrong model in full, where the named mistake takes one Newton step.
            assert level == 3 or tolerances_apart(fields, answer, mistakes[name].answer) < 0.05


@pytest.mark.parametrize(("env_id", "level"), QUICK)
def test_programs_print_their_answers_from_the_prompts_numbers(env_id, level):
    check_programs(env_id, level)


@pytest.mark.slow
@pytest.mark.parametrize(("env_id", "level"), CALCULATIONS)
def test_every_calculations_programs_print_their_answers_from_the_prompts_numbers(env_id, level):
    check_programs(env_id, level)


@pytest.mark.slow
@pytest.mark.parametrize(("env_id", "level"), LEVELS)
def test_every_expert_succeeds(env_id, level):
    for seed in range(5):
        assert play_expert(started(env_id, seed, level=level)).success


@pytest.mark.slow
@pytest.mark.parametrize("env_id", [name for name in FAMILIES if name.startswith("cad/")])
def test_a_cad_programs_dimensions_are_in_the_prompt(env_id):
    env = started(env_id, level=3)
    given = {float(number) for number in re.findall(r"\d+\.?\d*", env.task.public.text)}
    if not env.task.public.attachments:
        dimensions = re.findall(r"(?m)^\w*(?:DIAMETER|GAP|DEPTH|RADIUS) = ([\d.]+)$", env.solution()[-1])
        assert set(map(float, dimensions)) <= given


def test_an_input_that_the_prompt_lacks_is_noticed():
    env = started(REPLICATES)
    program = env.task.demonstration().solution().program.replace("count: int = ", "count: int = 777")
    assert inputs_not_given(REPLICATES, program, env.task.public.text) == ["count"]


def test_the_hidden_parameter_is_recovered_and_not_stated():
    env = started("stem/bonnor-ebert-v0", level=3)
    program, truth = env.task.demonstration().solution().program, env.task.private.reference["temperature_k"]
    assert str(truth) not in program
    assert "bounds=(6, 30)" in program
    assert printed(program)["temperature_k"] == pytest.approx(truth, rel=1e-4)


def test_a_mistake_is_carried_into_the_formula():
    program = started(REPLICATES).task.demonstration().mistake("ignores-correlation").program
    assert "variance = case.sigma_n ** 2 / case.count\n" in program
    assert "correlation" not in program


def test_a_reset_writes_no_program(monkeypatch):
    monkeypatch.setattr(calculation_programs, "assemble", None)
    calculation_programs._solver_source.cache_clear()
    assert started("stem/bonnor-ebert-v0", seed=8191, level=3).solution()[-1].startswith("{")


def test_layout_breaks_long_lines_and_changes_no_meaning():
    entries = ", ".join(f"'key, {n} (a)': (lambda a, b: a)(1000000.0, [x for x, y in z])" for n in range(5))
    source = f"def f(z):\n    a, b = (1, 2), (3, 4)\n    return {{{entries}}}"
    assert max(map(len, laid_out(source).splitlines())) <= 110
    assert ast.dump(ast.parse(laid_out(source))) == ast.dump(ast.parse(source))


@pytest.mark.parametrize("protocol", ["text", "native"])
@pytest.mark.parametrize("max_turns", [1, 3])
@pytest.mark.parametrize(
    "env_id", [REPLICATES, "nasa/detection-limit-log-v0", "bam/gas-volume-v0", "biogas/specified-v0"]
)
def test_the_expert_states_its_method_and_succeeds(env_id, max_turns, protocol):
    env = started(env_id, max_turns=max_turns, protocol=protocol)
    assert play_expert(env).success
    assert env.task.demonstration().method[:40] in env.messages()[1]["content"]


def test_strict_grading_gets_no_prose_in_a_submission():
    one_step, longer, lenient = (
        started(REPLICATES),
        started(REPLICATES, max_turns=2),
        started(REPLICATES, grading="content"),
    )
    assert all(play_expert(env).success for env in (one_step, longer, lenient))
    assert one_step.episode.steps[0].action.startswith("```python\n# The variance")
    assert json.loads(longer.episode.steps[-1].action).keys() == longer.task.private.reference.keys()
    assert lenient.episode.steps[0].action.startswith("The variance")


def test_the_expert_asks_before_it_builds():
    env = started("biogas/underspecified-v0")
    assert play_expert(env).success
    assert env.episode.steps[0].action.startswith('{"open_questions"')


def test_without_tools_only_a_task_that_asks_for_a_program_has_an_expert(tmp_path):
    with pytest.raises(ValueError, match="leave tools on"):
        assaygym.run(REPLICATES, "expert", episodes=1, tools=False, out=tmp_path / "none.jsonl")
    with pytest.warns(UserWarning, match="1 envs have no expert"):
        envs = [REPLICATES, "biogas/specified-v0"]
        summary = assaygym.run(envs, "expert", episodes=1, tools=False, out=tmp_path / "one.jsonl")
    assert (summary.episodes, summary.mean_reward) == (1, 1)


def test_a_question_with_no_solver_has_no_expert(tmp_path):
    row = {"question_id": 1, "question": "2 + 2?", "options": ["3", "4"], "answer": "B", "category": "math"}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    with pytest.raises(ValueError, match="has no expert"):
        assaygym.run("nasa/mmlu-pro-v0", "expert", episodes=1, source=tmp_path / "rows.jsonl", out=tmp_path / "x.jsonl")


def exported(tmp_path, format, *policies):
    for policy in policies:
        assaygym.run(REPLICATES, policy, episodes=1, grading="content", out=tmp_path / f"{policy}.jsonl")
    assaygym.export([tmp_path / f"{policy}.jsonl" for policy in policies], format, tmp_path / "rows.jsonl")
    return [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]


def test_sft_takes_the_expert_in_place_of_the_reference(tmp_path):
    assert [row["policy"] for row in exported(tmp_path, "sft", "reference", "expert")] == ["expert"]


@pytest.mark.parametrize("policies", [("mistakes",), ("reference", "mistakes"), ("expert", "mistakes")])
def test_both_sides_of_a_pair_are_the_same_method_and_a_program(policies, tmp_path):
    rows = exported(tmp_path, "dpo", *policies)
    assert [row["rejected_outcome"] for row in rows] == ["wrong_answer"] * 2
    for row in rows:
        chosen, rejected = (row[side][0]["content"].split("```python") for side in ("chosen", "rejected"))
        assert chosen[0] == rejected[0] != ""
        assert chosen[1] != rejected[1]


def test_kto_sets_no_bare_answer_beside_a_program(tmp_path):
    rows = exported(tmp_path, "kto", "reference", "mistakes")
    assert sorted(row["label"] for row in rows) == [False, False, True]
    assert all("```python" in row["completion"][0]["content"] for row in rows)
