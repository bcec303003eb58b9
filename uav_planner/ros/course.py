"""The vehicle's progress along a published path."""

from dataclasses import dataclass, replace

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.limits import Stop
from uav_planner.result import Plan

RESTING_SPEED = 0.3  # m/s
ON_PATH = 0.3  # metres; positions that differ by less count as the same


@dataclass(frozen=True, eq=False)
class Vehicle:
    position: Floats
    velocity: Floats
    time: float  # seconds

    @property
    def speed(self) -> float:
        return float(np.linalg.norm(self.velocity))


def _nearest(points: Floats, place: Floats) -> tuple[Floats, Floats]:
    """The point of each leg that is nearest to `place`, and its distance."""
    begins, legs = points[:-1], np.diff(points, axis=0)
    shares = ((place - begins) * legs).sum(axis=1) / np.maximum((legs * legs).sum(axis=1), 1e-18)
    feet = begins + shares.clip(0, 1)[:, None] * legs
    return feet, np.linalg.norm(feet - place, axis=1)


class Course:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.stops: list[tuple[int, Stop]] = list(plan.stops[1:])  # unvisited, with what is left of each hold
        self.off_path = 0.0  # metres
        self._leg, self._foot = 0, plan.waypoints[0]
        self._last: Vehicle | None = None
        self._at_via = False

    @property
    def rest(self) -> Floats:
        """What is still to fly."""
        return np.vstack([self._foot, self.plan.waypoints[self._leg + 1 :]])

    def advance(self, vehicle: Vehicle, via_tolerance: float) -> None:
        self._visit(self._last or vehicle, vehicle, via_tolerance)
        self._last = vehicle
        end = max(self.stops[0][0], self._leg + 1)
        feet, distances = _nearest(self.plan.waypoints[self._leg : end + 1], vehicle.position)
        # Where the path doubles back the earlier leg counts, so that nothing still ahead goes unchecked.
        ahead = int(np.argmax(distances <= distances.min() + ON_PATH / 3))
        self._leg, self._foot, self.off_path = self._leg + ahead, feet[ahead], float(distances.min())

    def _visit(self, last: Vehicle, vehicle: Vehicle, tolerance: float) -> None:
        """A via point is visited once the vehicle has reached it, and then held there or left."""
        while len(self.stops) > 1:
            row, via = self.stops[0]
            near = bool(np.linalg.norm(via.position - vehicle.position) <= tolerance)
            if self._at_via and near and vehicle.speed < RESTING_SPEED:
                via = replace(via, hold_s=float(np.clip(via.hold_s - (vehicle.time - last.time), 0, via.hold_s)))
                self.stops[0] = row, via
            self._at_via |= _nearest(np.array([last.position, vehicle.position]), via.position)[1][0] <= tolerance
            if not self._at_via or (near and via.hold_s > 0):
                return
            self._at_via = False
            del self.stops[0]

    def arrived(self, vehicle: Vehicle, tolerance: float) -> bool:
        distance = np.linalg.norm(self.plan.waypoints[-1] - vehicle.position)
        return bool(len(self.stops) == 1 and distance <= tolerance and vehicle.speed < RESTING_SPEED)

    def joined_from(self, position: Floats) -> Plan:
        """The rest, with its first leg drawn from `position`. Not verified, and with the figures of the whole."""
        plan, cut = self.plan, self._leg
        return replace(
            plan,
            waypoints=np.vstack([position, self.rest[1:]]),
            stops=((0, Stop(*position)), *((max(row - cut, 0), stop) for row, stop in self.stops)),
            cruise=(max(plan.cruise[0] - cut, 0), max(plan.cruise[1] - cut, 0)),
        )
