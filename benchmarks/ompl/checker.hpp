// Whole-segment validity for OMPL. Solids lie in a grid with a distance field; terrain is a floor and a ceiling.
#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <istream>
#include <vector>

using Point = std::array<double, 3>;

template <class T> T take(std::istream &in) {
  T value;
  in.read(reinterpret_cast<char *>(&value), sizeof value);
  return value;
}

template <class T> std::vector<T> takeMany(std::istream &in) {
  std::vector<T> values(take<double>(in));
  in.read(reinterpret_cast<char *>(values.data()), values.size() * sizeof(T));
  return values;
}

inline Point along(const Point &a, const Point &d, double t) { return {a[0] + t * d[0], a[1] + t * d[1], a[2] + t * d[2]}; }

// An upright prism over a triangle (three corners) or a rounded rectangle (x, y, cos, sin, half width, half depth).
struct Solid {
  double isTriangle, s[6], radius, bottom, top;

  // The signed distance from the footprint and, outside it, the direction away.
  Point fromAbove(double x, double y) const {
    if (!isTriangle) {
      double u = s[2] * (x - s[0]) + s[3] * (y - s[1]), v = s[2] * (y - s[1]) - s[3] * (x - s[0]);
      double du = std::abs(u) - s[4], dv = std::abs(v) - s[5];
      if (du <= 0 && dv <= 0) return {std::max(du, dv) - radius, 0, 0};
      u = std::copysign(std::max(du, 0.), u), v = std::copysign(std::max(dv, 0.), v);
      double d = std::sqrt(u * u + v * v);
      return {d - radius, (s[2] * u - s[3] * v) / d, (s[3] * u + s[2] * v) / d};
    }
    Point nearest{INFINITY, 0, 0};
    int left = 0;
    for (int i = 0; i < 6; i += 2) {
      double ex = s[(i + 2) % 6] - s[i], ey = s[(i + 3) % 6] - s[i + 1], px = x - s[i], py = y - s[i + 1];
      left += ex * py > ey * px;
      double t = std::clamp((px * ex + py * ey) / (ex * ex + ey * ey), 0., 1.);
      px -= t * ex, py -= t * ey;
      if (px * px + py * py < nearest[0]) nearest = {px * px + py * py, px, py};
    }
    double d = std::sqrt(nearest[0]);
    return left % 3 == 0 || d == 0 ? Point{-d, 0, 0} : Point{d, nearest[1] / d, nearest[2] / d};
  }

  // The distance is convex along a line, so its tangent says how far it is safe to go.
  bool clears(const Point &a, const Point &d, double t, double clearance) const {
    while (t <= 1) {
      Point p = along(a, d, t), flat = fromAbove(p[0], p[1]);
      double h = std::max(flat[0], 0.), v = p[2] - std::clamp(p[2], bottom, top), gap = std::sqrt(h * h + v * v);
      if (gap < clearance * (1 + 1e-6)) return false;
      double closing = -(h * (flat[1] * d[0] + flat[2] * d[1]) + v * d[2]) / gap;
      if (closing <= 0) break;
      t += (gap - clearance) / closing;
    }
    return true;
  }
};

class Solids {
  static constexpr uint8_t FULL = 255;
  Point corner, size;
  std::array<int, 3> count;
  double clearance;
  std::vector<Solid> solids;       // the tallest first
  std::vector<uint8_t> room;       // FULL, or the chessboard distance to a cell that a solid touches
  std::vector<uint32_t> first, members;
  mutable std::vector<uint64_t> seen;
  mutable uint64_t visit = 0;

  int cellOf(double value, int axis) const { return std::clamp((value - corner[axis]) / size[axis], 0., count[axis] - 1.); }
  size_t index(int i, int j, int k) const { return (size_t(k) * count[1] + j) * count[0] + i; }

  template <class Visitor> void touched(const Solid &solid, Visitor visitor) const {
    const double *s = solid.s, reach = clearance + solid.radius, diagonal = size[0] * M_SQRT1_2;
    int low[3], high[3];
    for (int axis : {0, 1}) {
      double half = std::abs(s[2 + axis]) * s[4] + std::abs(s[3 - axis]) * s[5];
      auto [least, most] = solid.isTriangle ? std::minmax({s[axis], s[axis + 2], s[axis + 4]})
                                            : std::pair(s[axis] - half, s[axis] + half);
      low[axis] = cellOf(least - reach, axis), high[axis] = cellOf(most + reach, axis);
    }
    low[2] = cellOf(solid.bottom - clearance, 2), high[2] = cellOf(solid.top + clearance, 2);
    for (int j = low[1]; j <= high[1]; j++)
      for (int i = low[0]; i <= high[0]; i++) {
        double d = solid.fromAbove(corner[0] + (i + .5) * size[0], corner[1] + (j + .5) * size[1])[0];
        for (int k = low[2]; k <= high[2] && d - diagonal < clearance; k++) {
          double z = corner[2] + k * size[2];
          visitor(index(i, j, k), d + diagonal < clearance && solid.bottom <= z && z + size[2] <= solid.top);
        }
      }
  }

  void spreadRoom(int step) {
    auto from = [&](int axis) { return step > 0 ? 0 : count[axis] - 1; };
    auto within = [&](int value, int axis) { return unsigned(value) < unsigned(count[axis]); };
    for (int k = from(2); within(k, 2); k += step)
      for (int j = from(1); within(j, 1); j += step) {
        uint8_t *row = &room[index(0, j, k)];
        for (auto [dj, dk] : {std::pair(1, 0), {-1, 1}, {0, 1}, {1, 1}}) {
          if (!within(j - step * dj, 1) || !within(k - step * dk, 2)) continue;
          const uint8_t *done = &room[index(0, j - step * dj, k - step * dk)];
          for (int shift : {-1, 0, 1})
            for (int i = shift < 0, end = count[0] - (shift > 0); i < end; i++)
              row[i] = std::min<uint8_t>(row[i], done[i + shift] + 1);
        }
        for (int i = from(0) + step; within(i, 0); i += step) row[i] = std::min<uint8_t>(row[i], row[i - step] + 1);
      }
  }

public:
  Solids(std::istream &in, const Point &low, const Point &high) : corner(low) {
    clearance = take<double>(in), size = take<Point>(in), solids = takeMany<Solid>(in);
    if (solids.empty()) return;
    std::sort(solids.begin(), solids.end(), [](auto &a, auto &b) { return a.top > b.top; });
    for (int axis : {0, 1, 2}) count[axis] = std::max(std::ceil((high[axis] - low[axis]) / size[axis]), 1.);
    size_t cells = index(0, 0, count[2]);
    room.assign(cells, FULL - 1), first.assign(cells + 1, 0), seen.resize(solids.size());
    std::vector<bool> full(cells);
    for (auto &solid : solids)
      touched(solid, [&](size_t cell, bool fills) { room[cell] = 0, fills ? full[cell] = true : first[cell]++; });
    for (size_t cell = 0; cell < cells; cell++) first[cell + 1] += first[cell];
    members.resize(first[cells]);
    for (size_t n = solids.size(); n--;)
      touched(solids[n], [&](size_t cell, bool fills) { if (!fills) members[--first[cell]] = n; });
    spreadRoom(1), spreadRoom(-1);
    for (size_t cell = 0; cell < cells; cell++)
      if (full[cell]) room[cell] = FULL;
  }

  bool clear(const Point &a, const Point &d) const {
    if (solids.empty()) return true;
    visit++;
    Point inverse{1 / d[0], 1 / d[1], 1 / d[2]};
    for (double t = 0, exit; t <= 1; t = std::max(exit, t) + 1e-9) {
      Point p = along(a, d, t);
      int at[3] = {cellOf(p[0], 0), cellOf(p[1], 1), cellOf(p[2], 2)};
      size_t cell = index(at[0], at[1], at[2]);
      if (room[cell] == FULL) return false;
      int skip = std::max(room[cell] - 1, 0);
      exit = 1;
      for (int axis : {0, 1, 2}) {
        int wall = d[axis] > 0 ? at[axis] + 1 + skip : at[axis] - skip;
        if (d[axis] && 0 < wall && wall < count[axis])
          exit = std::min(exit, (corner[axis] + wall * size[axis] - a[axis]) * inverse[axis]);
      }
      if (room[cell]) continue;
      double lowest = std::min(p[2], a[2] + exit * d[2]) - clearance;
      for (auto n = first[cell]; n < first[cell + 1] && solids[members[n]].top > lowest; n++) {
        if (seen[members[n]] != visit && !solids[members[n]].clears(a, d, t, clearance)) return false;
        seen[members[n]] = visit;
      }
    }
    return true;
  }
};

// Two bilinear surfaces on the elevation raster, and a bound on their slope (metres a cell) within REACH cells.
class Terrain {
  static constexpr double REACH = 8, PIECE = 500;  // a piece of PIECE metres is straight in the raster too
  struct Node { float floor, ceiling, slope; };
  struct { double cols, rows, centre[2], half[2], warp[15][2]; } map;
  std::vector<Node> nodes;

  Point toRaster(const Point &p) const {
    double x = (p[0] - map.centre[0]) / map.half[0], y = (p[1] - map.centre[1]) / map.half[1], xi = 1;
    Point cell{-.5, -.5, p[2]};
    for (int i = 0, n = 0; i < 5; i++, xi *= x) {
      double term = xi;
      for (int j = i; j < 5; j++, n++, term *= y) cell[0] += term * map.warp[n][0], cell[1] += term * map.warp[n][1];
    }
    return cell;
  }

  const Node *nodeAt(const Point &p) const {
    bool inside = p[0] >= 0 && p[1] >= 0 && p[0] < map.cols - 1 && p[1] < map.rows - 1;
    return inside ? &nodes[size_t(p[1]) * size_t(map.cols) + size_t(p[0])] : nullptr;
  }

  // A surface's height along a line through one cell, as the coefficients of 1, t and t squared.
  Point surface(const Node *node, float Node::*which, const Point &p, const Point &d) const {
    const Node *above = node + size_t(map.cols);
    double u = p[0] - int(p[0]), v = p[1] - int(p[1]), z = node->*which;
    double du = node[1].*which - z, dv = above->*which - z, twist = above[1].*which - z - du - dv;
    return {z + du * u + dv * v + twist * u * v, (du + twist * v) * d[0] + (dv + twist * u) * d[1], twist * d[0] * d[1]};
  }

  static bool staysPositive(double c0, double c1, double c2, double end) {
    double t = c2 > 0 ? std::clamp(-c1 / (2 * c2), 0., end) : end;
    return c0 >= 0 && c0 + t * (c1 + t * c2) >= 0;  // false for NaN, which is unknown ground
  }

  bool pieceClear(const Point &a, const Point &b) const {
    Point d{b[0] - a[0], b[1] - a[1], b[2] - a[2]};
    double span = std::sqrt(d[0] * d[0] + d[1] * d[1]) + 1e-12;
    for (double t = 0; t <= 1;) {
      Point p = along(a, d, t);
      const Node *node = nodeAt(p);
      if (!node) return false;
      double step = 1 - t;
      for (int axis : {0, 1})
        if (d[axis]) step = std::min(step, (int(p[axis]) + (d[axis] > 0) - p[axis]) / d[axis]);
      Point low = surface(node, &Node::floor, p, d), high = surface(node, &Node::ceiling, p, d);
      if (!staysPositive(p[2] - low[0], d[2] - low[1], -low[2], step)) return false;
      if (!staysPositive(high[0] - p[2], high[1] - d[2], high[2], step)) return false;
      double safe = std::min(p[2] - low[0], high[0] - p[2]) / (node->slope * span + std::abs(d[2]) + 1e-12);
      t += std::max(step, std::min(safe, REACH / span)) + 1e-9;
    }
    return true;
  }

public:
  explicit Terrain(std::istream &in) : nodes(takeMany<Node>(in)) {
    if (exists()) map = take<decltype(map)>(in);
  }

  bool exists() const { return !nodes.empty(); }

  std::pair<double, double> band(const Point &p) const {
    Point cell = toRaster(p);
    const Node *node = nodeAt(cell);
    if (!node) return {NAN, NAN};
    return {surface(node, &Node::floor, cell, {})[0], surface(node, &Node::ceiling, cell, {})[0]};
  }

  bool clear(const Point &a, const Point &d) const {
    if (!exists()) return true;
    int pieces = 1 + std::sqrt(d[0] * d[0] + d[1] * d[1]) / PIECE;
    Point from = toRaster(a), to;
    for (int n = 1; n <= pieces; n++, from = to)
      if (!pieceClear(from, to = toRaster(along(a, d, double(n) / pieces)))) return false;
    return true;
  }
};

struct Checker {
  int dimensions;
  double steepest;  // the sine of the climb limit
  Point low, high;
  Solids solids;
  Terrain terrain;

  explicit Checker(std::istream &in)
      : dimensions(take<double>(in)), steepest(take<double>(in)), low(take<Point>(in)), high(take<Point>(in)),
        solids(in, low, high), terrain(in) {}

  bool clear(const Point &p) const {
    if (terrain.exists())
      if (auto [floor, ceiling] = terrain.band(p); !(floor <= p[2] && p[2] <= ceiling)) return false;
    return solids.clear(p, {});
  }

  bool clear(const Point &a, const Point &b) const {
    Point d{b[0] - a[0], b[1] - a[1], b[2] - a[2]};
    if (steepest < 1 && d[2] * d[2] > steepest * steepest * (d[0] * d[0] + d[1] * d[1] + d[2] * d[2])) return false;
    return solids.clear(a, d) && terrain.clear(a, d);
  }
};
