// The report's 3D view. It fills its own depth buffer, so that it needs no library and no GPU.
"use strict";
const scene = JSON.parse(document.getElementById("scene").textContent);
const canvas = document.getElementById("view");
const { width, height } = canvas;
const context = canvas.getContext("2d");
const image = context.createImageData(width, height);
const pixels = new Uint32Array(image.data.buffer);
const depths = new Float32Array(width * height);
const HOME = { yaw: -0.45, pitch: 0.75, zoom: 1.15, x: 0, y: 0 };
const TERRAIN = [[157, 187, 139], [214, 214, 163], [205, 176, 138], [243, 238, 232]];
const SOLIDS = [[214, 232, 190], [110, 190, 185], [52, 130, 180], [52, 74, 140]];
let camera = { ...HOME };
let chosen = 0;

// A face is its corners, flat in one array, and a colour that the light has already shaded.
const faces = [];
function addFace(corners, colour, seeThrough = false) {
  const [a, b, c, d] = corners;
  const u = c.map((value, axis) => value - a[axis]), v = d.map((value, axis) => value - b[axis]);
  const normal = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
  const light = (-0.55 * normal[0] - 0.25 * normal[1] + 0.8 * normal[2]) / (Math.hypot(...normal) || 1);
  const [red, green, blue] = colour.map((value) => Math.min(255, value * (seeThrough ? 1 : 0.72 + 0.33 * light)));
  faces.push({ corners: corners.flat(), rgba: (255 << 24) | (blue << 16) | (green << 8) | red, seeThrough });
}

function addPrism(outline, foot, top, colour) {
  const at = (z) => outline.map(([x, y]) => [x, y, z]);
  const lower = at(foot), upper = at(top);
  addFace(upper, colour);
  outline.forEach((_, i) => {
    const j = (i + 1) % outline.length;
    addFace([lower[i], lower[j], upper[j], upper[i]], colour);
  });
}

function colourScale(ramp, values) {
  const low = values.reduce((a, b) => Math.min(a, b), Infinity), high = values.reduce((a, b) => Math.max(a, b), low);
  return (value) => {
    const place = (high - low > 0.05 ? (0.999 * (value - low)) / (high - low) : 0.35) * (ramp.length - 1);
    const i = Math.floor(place);
    return ramp[i].map((part, k) => part + (ramp[i + 1][k] - part) * (place - i));
  };
}

const groundColour = colourScale(TERRAIN, scene.ground.flat().map((p) => p[2]).filter((z) => z !== null));
scene.ground.slice(1).forEach((north, row) => {
  const south = scene.ground[row];
  for (let col = 1; col < north.length; col++) {
    const corners = [south[col - 1], south[col], north[col], north[col - 1]];
    if (corners.every((p) => p[2] !== null)) addFace(corners, groundColour(corners[0][2]));
  }
});
const solidColour = colourScale(SOLIDS, [...scene.boxes.map((b) => b[5]), ...scene.cylinders.map((c) => c[4])]);
for (const [x0, y0, z0, x1, y1, z1] of scene.boxes) {
  addPrism([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], z0, z1, solidColour(z1));
}
for (const [x, y, radius, foot, top] of scene.cylinders) {
  const sides = scene.cylinders.length > 1000 ? 8 : 20, reach = Math.max(radius, scene.size / 1000);
  const angles = Array.from({ length: sides }, (_, i) => (2 * Math.PI * i) / sides);
  addPrism(angles.map((a) => [x + reach * Math.cos(a), y + reach * Math.sin(a)]), foot, top, solidColour(top));
}
for (const wall of scene.walls) {
  wall.slice(1).forEach((to, i) => {
    addFace([wall[i].slice(0, 3), to.slice(0, 3), to.slice(3), wall[i].slice(3)], [142, 68, 173], true);
  });
}

// Returns a function from the world to [column, row, nearness].
function projection() {
  const scale = (camera.zoom * width) / scene.size / 1.2;
  const cosYaw = Math.cos(camera.yaw), sinYaw = Math.sin(camera.yaw);
  const cosPitch = Math.cos(camera.pitch), sinPitch = Math.sin(camera.pitch);
  return (x, y, z) => {
    const right = x * cosYaw + y * sinYaw, away = y * cosYaw - x * sinYaw;
    return [
      width / 2 + scale * (right + camera.x),
      height / 2 - scale * (away * sinPitch + z * cosPitch - camera.y),
      z * sinPitch - away * cosPitch,
    ];
  };
}

function fillTriangle(a, b, c, { rgba, seeThrough }) {
  const area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
  if (area === 0 || (area > 0 && !seeThrough)) return; // it faces away
  const left = Math.max(0, Math.ceil(Math.min(a[0], b[0], c[0])));
  const right = Math.min(width - 1, Math.max(a[0], b[0], c[0]));
  const bottom = Math.min(height - 1, Math.max(a[1], b[1], c[1]));
  for (let row = Math.max(0, Math.ceil(Math.min(a[1], b[1], c[1]))); row <= bottom; row++) {
    for (let col = left; col <= right; col++) {
      const u = ((col - a[0]) * (c[1] - a[1]) - (row - a[1]) * (c[0] - a[0])) / area;
      const v = ((b[0] - a[0]) * (row - a[1]) - (b[1] - a[1]) * (col - a[0])) / area;
      if (u < -1e-6 || v < -1e-6 || u + v > 1 + 1e-6) continue;
      const depth = a[2] + u * (b[2] - a[2]) + v * (c[2] - a[2]), index = row * width + col;
      if (depth <= depths[index]) continue;
      if (seeThrough) {
        pixels[index] = ((pixels[index] >>> 1) & 0x7f7f7f7f) + ((rgba >>> 1) & 0x7f7f7f7f);
      } else {
        depths[index] = depth;
        pixels[index] = rgba;
      }
    }
  }
}

function strokePath(points, colour, lineWidth) {
  const whole = new Path2D(), seen = new Path2D();
  points.slice(1).forEach((to, i) => {
    const from = points[i], steps = Math.min(2000, Math.ceil(Math.hypot(to[0] - from[0], to[1] - from[1]) / 2) + 1);
    whole.moveTo(from[0], from[1]);
    whole.lineTo(to[0], to[1]);
    seen.moveTo(from[0], from[1]);
    for (let step = 1; step <= steps; step++) {
      const [col, row, depth] = from.map((value, axis) => value + ((to[axis] - value) * step) / steps);
      const hidden = depths[Math.round(row) * width + Math.round(col)] > depth + scene.size / 500;
      seen[hidden ? "moveTo" : "lineTo"](col, row);
    }
  });
  Object.assign(context, { strokeStyle: colour, lineWidth, lineCap: "round", globalAlpha: 0.35 });
  context.stroke(whole);
  context.globalAlpha = 1;
  context.stroke(seen);
}

function label(text, col, row) {
  Object.assign(context, { font: "16px sans-serif", textAlign: "center", strokeStyle: "white", lineWidth: 4 });
  context.fillStyle = "#20262e";
  context.strokeText(text, col, row);
  context.fillText(text, col, row);
}

function draw() {
  const project = projection();
  pixels.fill(0);
  depths.fill(-Infinity);
  for (const face of faces) {
    const p = face.corners, first = project(p[0], p[1], p[2]);
    let last = project(p[3], p[4], p[5]);
    for (let i = 6; i < p.length; i += 3) {
      const next = project(p[i], p[i + 1], p[i + 2]);
      fillTriangle(first, last, next, face);
      last = next;
    }
  }
  context.putImageData(image, 0, 0);
  const paths = scene.paths.map((path) => path.map((point) => project(...point)));
  paths.slice(1).forEach((path) => strokePath(path, "#f2a33c", 1));
  strokePath(paths[0], "#e6431b", 4);
  if (chosen) strokePath(paths[chosen], "#1459d9", 3);
  for (const [name, row] of scene.stops) label(name, paths[0][row][0], paths[0][row][1] - 10);
  const north = [Math.sin(camera.yaw), -Math.cos(camera.yaw) * Math.sin(camera.pitch)];
  Object.assign(context, { strokeStyle: "#20262e", lineWidth: 2 });
  context.stroke(new Path2D(`M 50 ${height - 50} l ${26 * north[0]} ${26 * north[1]}`));
  label("N", 50 + 40 * north[0], height - 45 + 40 * north[1]);
}

let pending = false;
function change(changes) {
  Object.assign(camera, changes);
  camera.pitch = Math.min(Math.PI / 2, Math.max(0.02, camera.pitch));
  camera.zoom = Math.min(40, Math.max(0.4, camera.zoom));
  if (!pending) setTimeout(() => ((pending = false), draw()));
  pending = true;
}

let pointer = null;
canvas.addEventListener("pointerdown", (event) => (pointer = event));
addEventListener("pointerup", () => (pointer = null));
addEventListener("pointermove", (event) => {
  if (!pointer) return;
  const dx = (event.clientX - pointer.clientX) / canvas.clientWidth;
  const dy = (event.clientY - pointer.clientY) / canvas.clientWidth;
  const metres = (1.2 * scene.size) / camera.zoom;
  pointer = event;
  if (event.shiftKey) change({ x: camera.x + dx * metres, y: camera.y + dy * metres });
  else change({ yaw: camera.yaw - 5 * dx, pitch: camera.pitch + 5 * dy });
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  change({ zoom: camera.zoom * 1.15 ** -Math.sign(event.deltaY) });
}, { passive: false });
canvas.addEventListener("dblclick", () => change(HOME));
canvas.addEventListener("keydown", (event) => {
  const { yaw, pitch, zoom } = camera;
  const changes = {
    ArrowLeft: { yaw: yaw + 0.15 }, ArrowRight: { yaw: yaw - 0.15 },
    ArrowUp: { pitch: pitch - 0.1 }, ArrowDown: { pitch: pitch + 0.1 },
    "+": { zoom: zoom * 1.15 }, "-": { zoom: zoom / 1.15 },
  }[event.key];
  if (!changes) return;
  event.preventDefault();
  change(changes);
});

const rows = [...document.querySelectorAll("#alternatives tbody tr")];
rows.forEach((row, i) => {
  row.tabIndex = 0;
  row.addEventListener("keydown", (event) => event.key === "Enter" && row.click());
  row.addEventListener("click", () => {
    chosen = chosen === i + 1 ? 0 : i + 1;
    rows.forEach((other, j) => other.setAttribute("aria-selected", chosen === j + 1));
    canvas.scrollIntoView({ block: "nearest", behavior: "smooth" });
    change({});
  });
});
draw();
