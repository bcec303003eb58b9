"""A sample of benchmarks/campaign.py: no unsafe path, wrong figure, false refusal or false pass."""

import pytest
from support.trials import trial
from support.worlds import random_case


@pytest.mark.parametrize("first", range(0, 200, 10))
def test_every_answer_stands_up_to_the_oracle(first):
    found = {seed: trial(seed, time_limit=60)[2] for seed in range(first, first + 10)}
    assert not {seed: faults for seed, faults in found.items() if faults}


def test_most_cases_hold_a_path_that_must_be_found():
    assert sum(random_case(seed).is_promised() for seed in range(40)) > 24
