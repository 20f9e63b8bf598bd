import json

import gymnasium as gym
import pytest

FORMS = ["The variance follows from the correlation.\n\n{}", "```json\n{}\n```", "{}\nThat is the result."]


@pytest.mark.parametrize("env_id", ["nasa/correlated-replicates-v0", "nasa/detection-limit-log-v0"])
@pytest.mark.parametrize("form", FORMS)
def test_visible_reasoning_costs_nothing_under_content_grading_and_the_prompt_says_which_rule_holds(env_id, form):
    strict, content = gym.make(env_id), gym.make(env_id, grading="content")
    assert "no prose" in strict.reset(seed=0)[0] and "no prose" not in content.reset(seed=0)[0]
    assert content.task.public.text == strict.task.public.text
    reply = form.format(json.dumps(strict.task.private.reference))
    assert (strict.step(reply)[1], content.step(reply)[1]) == (0.0, 1.0)


def test_content_grading_pays_for_no_mistake_and_no_hedge():
    env = gym.make("nasa/all-v0", grading="content", topic="statistics")
    env.reset(seed=0)
    right = json.dumps(env.task.private.reference)
    wrong = json.dumps(next(iter(env.task.private.mistakes().values())).answer)
    for reply in (f"So: {wrong}", f"Either {wrong} or {right}"):
        env.reset(seed=0)
        assert env.step(reply)[1] == 0.0
