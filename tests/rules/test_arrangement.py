from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell.model.task import Task
from stepwell.model.task_table import arrange, rearrange

FIELDS = st.fixed_dictionaries(
    {
        "status": st.sampled_from(["pending", "blocked", "done", "dropped"]),
        "step": st.sampled_from([None, "1.1", "1.2", "1.10", "2.1", "2a.1"]),
        "priority": st.sampled_from(["high", "low"]),
        "result": st.sampled_from([None, "verified"]),
        "flags": st.sampled_from([[], ["flaky"]]),
        "closed_at": st.sampled_from(["1", "2"]),
    }
)


def task(name, **fields):
    return Task(id=name, title=name, path=name, **fields)


@settings(max_examples=60)
@given(st.lists(FIELDS, max_size=8), st.lists(FIELDS, max_size=3), st.sampled_from([0, 60]), st.randoms())
def test_placing_only_the_changed_tasks_gives_the_order_of_sorting_all(old, new, others, random):
    before = [task(f"a{number}", **fields) for number, fields in enumerate(old)]
    after = [each for each in before if random.random() < 0.7]
    after += [task(f"b{number}", **fields) for number, fields in enumerate(new)]
    random.shuffle(after)
    unchanged = [task(f"a{number}x") for number in range(others)]
    before, after = [*before, *unchanged], [*unchanged, *after]
    positions = {each.id: position for position, each in enumerate(after)}
    assert rearrange(after, arrange(before), [positions.get(each.id) for each in before]) == arrange(after)
