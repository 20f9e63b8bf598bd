from dataclasses import replace

import pytest

from assaygym.tasks import calculation
from assaygym.tasks.building import generate
from assaygym.tasks.draws import require
from assaygym.tasks.mistakes import at_level, mistake, mistakes_in
from assaygym.tasks.nasa._family import ground_family
from assaygym.tasks.nasa.statistics import correlated_replicates as replicates
from assaygym.tasks.stem._family import stem_family
from assaygym.tasks.stem.medicine import spgr_t1_mapping as mapping
from assaygym.tasks.task_id import TaskId


def test_a_mistake_applies_at_every_level_unless_it_names_some():
    everywhere, early = mistake("Why.")(abs), calculation.mistake("Why.", levels=(1,))(round)
    assert (at_level([everywhere, early], 1), at_level([everywhere, early], 10)) == ([everywhere, early], [everywhere])


def ground(mistakes):
    pieces = {"draw": replicates.draw, "solve": replicates.solve, "pose": replicates.pose, "fields": replicates.FIELDS}
    return ground_family("work", **pieces, mistakes=mistakes)


def stem(mistakes):
    pieces = {"draw": mapping.draw, "solve": mapping.solve, "pose": mapping.pose, "fields": mapping.FIELDS}
    return stem_family("MED1", **pieces, mistakes=mistakes, inverse=mapping.FAMILY.build.__self__.inverse)


@pytest.mark.parametrize(("module", "family"), [(replicates, ground), (mapping, stem)])
def test_adding_a_mistake_changes_no_task_and_it_is_offered_only_where_it_fails(module, family):
    released = mistakes_in(module)

    @mistake("Gives the right answer, as a near miss does.")
    def harmless(case):
        return module.solve(case)

    @mistake("Cannot be worked for this case.")
    def undefined(case):
        require(False, "no root")

    @mistake("Is as wrong as the first.")
    def wrong_again(case):
        return released[0].work(case)

    added = [harmless, undefined, replace(wrong_again, levels=released[0].levels)]
    for level in module.FAMILY.levels:
        task_id = TaskId("any/family-v0", "train", level, 0)
        before, after = generate(module.FAMILY, task_id, ""), generate(family([*released, *added]), task_id, "")
        assert after.digest == before.digest
        old = before.task.private.mistakes().keys()
        assert after.task.private.mistakes().keys() - old == ({"wrong-again"} if released[0].name in old else set())


def test_a_mistake_that_released_tasks_rest_on_cannot_be_taken_away():
    first, *others = at_level(mistakes_in(replicates), 1)
    with pytest.raises(ValueError, match=first.name):
        generate(ground(others), TaskId("any/family-v0", "train", 1, 0), "")
