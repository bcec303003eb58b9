"""Checks a whole leg against the terrain: its height above the ground, and its 3D distance from it."""

import math

from uav_planner.arrays import Array
from uav_planner.kernels.jit import inner
from uav_planner.kernels.shapes import PRISM, SLOPE, approach, upright_box
from uav_planner.kernels.terrain import BASE_LEVEL, Terrain, blocks_round, inside_by, locate, patch, relief
from uav_planner.kernels.vectors import FAR, UP, Vector, between, dot, minus, unit

STRETCH = 8.0  # cells that are checked patch by patch in one go


@inner
def _height_range(heights: Array, a: Vector, b: Vector) -> tuple[float, float, float, float]:
    """The least and greatest height above known ground from a to b in (u, v, z), each followed by its t."""
    du, dv, dz = minus(b, a)
    i, j = int(a[0]), int(a[1])
    per_u, per_v = 1 / max(abs(du), 1e-200), 1 / max(abs(dv), 1e-200)
    next_u, next_v = (i + 1 - a[0] if du >= 0 else a[0] - i) * per_u, (j + 1 - a[1] if dv >= 0 else a[1] - j) * per_v
    least, least_at, most, most_at, t = FAR, 0.0, -FAR, 0.0, 0.0
    while t < 1:
        end = min(next_u, next_v, 1.0)
        h, hu, hv, twist = patch(heights, i, j)
        u, v = a[0] - i, a[1] - j
        # Within a patch the height is a parabola in t.
        c0 = a[2] - h - hu * u - (hv + twist * u) * v
        c1, c2 = dz - (hu + twist * v) * du - (hv + twist * u) * dv, -twist * du * dv
        turns = (c1 + 2 * c2 * t) * (c1 + 2 * c2 * end) < 0
        for at in (t, end, -c1 / (2 * c2) if turns else end):
            height = c0 + at * (c1 + at * c2)
            if height < least:
                least, least_at = height, at
            if height > most:
                most, most_at = height, at
        t = end
        if next_u < next_v:
            i, next_u = i + (1 if du >= 0 else -1), next_u + per_u
        else:
            j, next_v = j + (1 if dv >= 0 else -1), next_v + per_v
    return least, least_at, most, most_at


@inner
def _nearest_ground(
    terrain: Terrain, a: Vector, b: Vector, reach: float, enough: float, critical: float
) -> tuple[float, float, Vector]:
    """Like `nearest_solid`, for a leg above the ground, in (u, v, z).

    It walks down the pyramid and on, into quarters of patches, until a piece is flat enough to be a sheet. Given a
    `critical` distance, it is only exact near that.
    """
    place = terrain.placement[0]
    rows, cols = terrain.high.shape
    su, sv = place.cell[0], place.cell[1]
    top, i0, j0, i1, j1 = blocks_round(terrain, a[0], a[1], b[0], b[1], reach)
    a, b = (a[0] * su, a[1] * sv, a[2]), (b[0] * su, b[1] * sv, b[2])
    leg = minus(b, a)
    across = unit((leg[1], -leg[0], 0.0))
    nearest = (reach, 0.0, UP)
    level, i, j, size = top, i0, j0, float(1 << top)
    while j <= j1 or level < top:
        low, high = (i * size * su, j * size * sv, -FAR), ((i + 1) * size * su, (j + 1) * size * sv, FAR)
        x = max(low[0] - max(a[0], b[0]), min(a[0], b[0]) - high[0], 0.0)
        y = max(low[1] - max(a[1], b[1]), min(a[1], b[1]) - high[1], 0.0)
        aside = (
            abs(dot(minus(between(low, high, 0.5), a), across)) - (abs(across[0]) * su + abs(across[1]) * sv) * size / 2
        )
        room = max(nearest[0], 0.0) ** 2 - max(x * x + y * y, max(aside, 0.0) ** 2)
        descend = room > 0 and i * size < cols + 1 and j * size < rows + 1
        if descend and level >= BASE_LEVEL:
            block = place.levels[level, 0] + j * place.levels[level, 1] + i
            descend = terrain.pyramid[block, 3] > 0 or max(min(a[2], b[2]) - terrain.pyramid[block, 1], 0.0) ** 2 < room
        elif descend and level <= 0:
            h, hu, hv, twist = patch(terrain.high, i >> -level, j >> -level)
            u, v = (i + 0.5) * size - (i >> -level), (j + 0.5) * size - (j >> -level)
            h, hu, hv = h + hu * u + (hv + twist * u) * v, hu + twist * v, hv + twist * u
            kind, shape, error = PRISM, upright_box(low, high), 0.0
            if twist == twist:
                kind, error = SLOPE, abs(twist) * size * size / 4
                shape = (shape[0], shape[1], hu / su, hv / sv, shape[4], shape[5], 0.0, h, h)
                descend = max(min(a[2], b[2]) - h - (abs(hu) + abs(hv)) * size / 2 - error, 0.0) ** 2 < room
            if descend:
                distance, t, normal = approach(kind, shape, a, leg, 0.0, 1.0, nearest[0] + error)
                descend = distance - error < nearest[0]
                slop = max(1e-4 * reach, abs(distance - critical) / 8 if critical > 0 else 0.0)
                if descend and (error < slop or distance + error < enough):
                    nearest, descend = (distance - error, t, normal), False
                    if nearest[0] < enough:
                        return nearest
        if descend:
            level, i, j, size = level - 1, 2 * i, 2 * j, size / 2
            continue
        while level < top and i & j & 1:
            level, i, j, size = level + 1, i >> 1, j >> 1, size * 2
        if level == top:
            i, j = (i + 1, j) if i < i1 else (i0, j + 1)
        else:
            i, j = (i - 1, j + 1) if i & 1 else (i + 1, j)
    return nearest


@inner
def _per_metre(terrain: Terrain, per_u: float, per_v: float) -> tuple[float, float]:
    """A gradient over (u, v) as one over (x, y), by the warp's linear terms."""
    place = terrain.placement[0]
    return (
        (per_u * place.warp[5, 0] + per_v * place.warp[5, 1]) / place.half_size[0],
        (per_u * place.warp[1, 0] + per_v * place.warp[1, 1]) / place.half_size[1],
    )


@inner
def _way_off(terrain: Terrain, u: float, v: float, gain: float) -> Vector:
    """The shortest move that gains this much height above the ground."""
    _, hu, hv, twist = patch(terrain.high, int(u), int(v))
    gx, gy = _per_metre(terrain, hu + twist * (v - int(v)), hv + twist * (u - int(u)))
    z = gain / (1 + gx * gx + gy * gy)
    return (-gx * z, -gy * z, z) if z == z else (0.0, 0.0, gain)


@inner
def terrain_contact(
    terrain: Terrain, a: Vector, b: Vector, clearance: float, low: float, high: float, depth: float, enough: float
) -> tuple[float, float, Vector]:
    """How far leg ab breaks the clearance or the band (low, high), with the t and the way out of the worst place.

    Only breaches deeper than `depth` are looked for, and the first deeper than `enough` is returned. A clearance of
    -FAR turns that check off. Unless `enough` is FAR, depths are only exact near 0. Moving along the way
    out by the depth mends the breach.
    """
    place = terrain.placement[0]
    su, sv = place.cell[0], place.cell[1]
    flat = math.hypot(b[0] - a[0], b[1] - a[1])
    stretches = max(math.ceil(min(flat / min(STRETCH * min(su, sv), place.straight), 1e8)), 1)
    worst, worst_at, way_out = depth, 0.0, UP
    u0, v0 = locate(terrain.placement, a[0], a[1])
    done, stride = 0, 1
    while done < stretches and worst <= enough:
        stride = min(stride, stretches - done)
        t0, t1 = done / stretches, (done + stride) / stretches
        z0, (x, y, z1) = a[2] + t0 * (b[2] - a[2]), between(a, b, t1)
        u1, v1 = locate(terrain.placement, x, y)
        inside0, inside1 = inside_by(terrain, u0, v0), inside_by(terrain, u1, v1)
        inside = max(min(inside0, inside1), -1e3)
        if clearance - inside > worst:
            worst, worst_at = clearance - inside, t0 if inside0 < inside1 else t1
            way_out = unit((place.centre[0] - x, place.centre[1] - y, 0.0))
        if inside < -1e-6:
            break
        reach = max(clearance - worst, 0.0)
        lowest, highest, steepest, unknown = relief(terrain, u0, v0, u1, v1, reach)
        in_band = max(low, clearance) - worst <= min(z0, z1) - highest and max(z0, z1) - lowest <= high + worst
        if in_band and not unknown:
            done, stride, u0, v0 = done + stride, min(2 * stride, 8), u1, v1
            continue
        if stride > 1:
            stride //= 2
            continue

        least, least_at, most, most_at = _height_range(terrain.high, (u0, v0, z0), (u1, v1, z1))
        if terrain.low.ctypes.data != terrain.high.ctypes.data:
            _, _, most, most_at = _height_range(terrain.low, (u0, v0, z0), (u1, v1, z1))
        if max(low, clearance) - least > worst:
            worst, worst_at = max(low, clearance) - least, t0 + least_at * (t1 - t0)
            way_out = _way_off(terrain, u0 + least_at * (u1 - u0), v0 + least_at * (v1 - v0), 1.0)
        if most - high > worst:
            worst, worst_at = most - high, t0 + most_at * (t1 - t0)
            way_out = _way_off(terrain, u0 + most_at * (u1 - u0), v0 + most_at * (v1 - v0), -1.0)
        reach = clearance - worst
        if reach > 0 and (unknown or least < reach * math.sqrt(1 + steepest * steepest)) and worst <= enough:
            early, critical = max(clearance - enough, 0.0), clearance * (enough < FAR)
            distance, t, normal = _nearest_ground(terrain, (u0, v0, z0), (u1, v1, z1), reach, early, critical)
            if distance < reach:
                nx, ny = _per_metre(terrain, normal[0] * su, normal[1] * sv)
                worst, worst_at, way_out = clearance - distance, t0 + t * (t1 - t0), (nx, ny, normal[2])
        done, u0, v0 = done + 1, u1, v1
    return worst, worst_at, way_out
