"""Objectives: the weights that turn a path's five measured terms into one cost (AQGTO, Eq. 13)."""

from collections.abc import Mapping
from typing import NamedTuple

from uav_planner.arrays import number, unknown_name
from uav_planner.errors import InvalidInput


class Terms(NamedTuple):
    """One number for each cost term: its weight, or its value on a path."""

    length: float = 0.0
    energy: float = 0.0
    safety: float = 0.0
    smoothness: float = 0.0
    altitude: float = 0.0


OBJECTIVES = {
    "balanced": Terms(1.0, 0.8, 2.0, 0.2, 0.15),  # AQGTO, Table 3
    "shortest": Terms(length=1.0),
    "safest": Terms(1.0, 0.8, 40.0, 0.2, 0.15),
    "smoothest": Terms(1.0, 0.8, 2.0, 200.0, 0.15),
    "low_energy": Terms(0.0, 2.0, 0.5, 0.2, 3.0),
}

Objective = str | Mapping[str, float] | Terms


def weights_of(objective: Objective) -> Terms:
    """The weights of a named objective, or of a mapping in which missing terms weigh nothing."""
    if isinstance(objective, str) and objective.lower() in OBJECTIVES:
        return OBJECTIVES[objective.lower()]
    given = objective._asdict() if isinstance(objective, Terms) else objective
    if not isinstance(given, Mapping):
        raise unknown_name("objective", objective, OBJECTIVES)
    for term in given:
        if term not in Terms._fields:
            raise unknown_name("cost term", term, Terms._fields)
    weights = Terms(**{term: number(weight, f"the weight of {term}", 0, 1e6) for term, weight in given.items()})
    if not any(weights):
        raise InvalidInput("every weight of the objective is 0; give at least one a positive value")
    return weights
