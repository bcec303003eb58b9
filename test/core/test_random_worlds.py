"""A sample of benchmarks/campaign.py: no unsafe path, wrong figure, false refusal or false pass."""

import pytest
from support.trials import CAUTIOUS, trial
from support.worlds import random_case

ONCE_WRONG = [
    8, 70, 195, 260, 405, 427, 481, 613, 640, 817, 838, 1020, 1261, 1312, 1314, 1729,
    2018, 3987, 4355, 4632, 5171, 7442, 7630, 11071, 11798, 12081, 12859,
]  # fmt: skip


@pytest.mark.parametrize("seed", sorted({*range(200), *ONCE_WRONG}))
def test_every_answer_stands_up_to_the_oracle(seed):
    _, _, found = trial(seed, time_limit=60)
    assert [(kind, details) for kind, details in found if kind != CAUTIOUS] == []


def test_most_cases_hold_a_path_that_must_be_found():
    assert sum(random_case(seed).is_promised() for seed in range(40)) > 24
