// Drawing one moment of a recorded run. Sizes are in rem, like the page's.

const INK = "#1b2233";
const SOFT = "#505a6e";
const LINE = "#d5dae3";
const GOLD = "#ffc83d";
const TRIAL = "#e5322d";
const LION = "#f08c3a";
const RUN_COLOURS = ["#0a66b7", "#b85400", "#0b7a57", "#a8327f", "#5b3fc4", "#7a6200", "#1b2233", "#00788a"];
const CLUSTER_COLOURS = ["#3d8fd9", "#f0a02f", "#2fae82", "#b06fd1"];
const NEWEST_TRIALS = 20; // Shown of an optimizer that keeps no population.

// The number of leading items whose key is at most `value`. The keys must rise.
function countUpTo(items, value, key = (item) => item) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (key(items[middle]) <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

const range = (from, to) => Array.from({ length: Math.max(to - from, 0) }, (_, i) => from + i);
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const pairs = (flat) => range(0, flat.length / 2).map((k) => flat.slice(2 * k, 2 * k + 2));

// A run after `spent` evaluations. Solutions are given as the numbers of its trials.
function momentOf(run, spent) {
  const tried = countUpTo(run.at, spent);
  const generation = run.generations[countUpTo(run.generations, spent, (each) => each[0]) - 1];
  const [ended, members, roles] = generation ?? [0, [], null];
  const firstNew = Math.min(countUpTo(run.at, ended), tried - 1);
  const gains = run.gains.slice(0, countUpTo(run.gains, tried - 1, (each) => each[0]));
  const isOver = spent >= run.evaluations;
  return {
    tried,
    members,
    roles,
    newest: isOver ? [] : range(Math.max(firstNew, generation ? 0 : tried - NEWEST_TRIALS, 0), tried),
    path: gains.map((each) => each[0]),
    gap: gains.at(-1)?.[1],
    sentence: run.lines[countUpTo(run.lines, spent, (line) => line[0]) - 1][1],
  };
}

// A cleared canvas at the screen's resolution, with a few ways to mark it.
class Sheet {
  constructor(canvas) {
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    this.width = canvas.clientWidth / rem;
    this.height = canvas.clientHeight / rem;
    this.rem = rem;
    this.pen = canvas.getContext("2d");
    this.pen.scale(rem * devicePixelRatio, rem * devicePixelRatio);
    this.pen.lineJoin = "round";
  }

  paint({ fill, stroke, width = 0.06, alpha = 1 }) {
    const pen = this.pen;
    pen.globalAlpha = alpha;
    pen.lineWidth = width;
    if (fill) {
      pen.fillStyle = fill;
      pen.fill();
    }
    if (stroke) {
      pen.strokeStyle = stroke;
      pen.stroke();
    }
    pen.globalAlpha = 1;
  }

  line(points, style, isClosed = false) {
    this.pen.beginPath();
    for (const point of points) this.pen.lineTo(...point);
    if (isClosed) this.pen.closePath();
    this.paint(style);
  }

  dot([x, y], radius, style) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.paint(style);
  }

  polygon([x, y], radius, sides, style) {
    const angles = range(0, sides).map((k) => (2 * Math.PI * k) / sides);
    this.line(angles.map((a) => [x + radius * Math.sin(a), y - radius * Math.cos(a)]), style, true);
  }

  box({ left, top, width, height }, style) {
    this.pen.beginPath();
    this.pen.rect(left, top, width, height);
    this.paint(style);
  }

  within(box, draw) {
    this.pen.save();
    this.box(box, {});
    this.pen.clip();
    draw();
    this.pen.restore();
  }

  text(words, [x, y], { align = "center", isUpright = false } = {}) {
    const pen = this.pen;
    pen.save();
    pen.translate(x, y);
    pen.scale(1 / this.rem, 1 / this.rem); // Browsers set tiny fonts badly, even when scaled up.
    if (isUpright) pen.rotate(-Math.PI / 2);
    pen.font = `${0.8 * this.rem}px system-ui, sans-serif`;
    pen.textAlign = align;
    pen.textBaseline = "middle";
    pen.fillStyle = SOFT;
    pen.fillText(words, 0, 0);
    pen.restore();
  }
}

// From values between `low` and `high` to places in a box, with y upwards.
function placing(box, low, high) {
  return ([x, y]) => [
    box.left + (box.width * (x - low[0])) / (high[0] - low[0]),
    box.top + (box.height * (high[1] - y)) / (high[1] - low[1]),
  ];
}

function drawMember(sheet, place, role) {
  if (role === "king") sheet.polygon(place, 0.62, 3, { fill: LION, stroke: INK });
  else if (role === "lioness") sheet.polygon(place, 0.36, 4, { fill: LION, stroke: INK });
  else sheet.dot(place, 0.21, { fill: "white", stroke: INK });
}

function drawNewest(sheet, places) {
  places.forEach((place, k) => {
    const radius = k === places.length - 1 ? 0.36 : 0.18;
    sheet.dot(place, radius, { stroke: "white", width: 0.18, alpha: 0.7 });
    sheet.dot(place, radius, { stroke: TRIAL, width: 0.1 });
  });
}

// Each solution is a point of the landscape. Below it lie the grey levels, with the best centres.
function drawLandscape(sheet, scene, run, moment) {
  const side = Math.min(sheet.width - 1.2, sheet.height - 4);
  const box = { left: (sheet.width - side + 1.1) / 2, top: 0.55, width: side, height: side };
  const [low, high] = [scene.low[0], scene.high[0]];
  const toBox = placing(box, [low, low], [high, high]);
  const place = (trial) => toBox(run.centers[trial]);
  sheet.pen.drawImage(scene.picture, box.left, box.top, side, side);
  sheet.text("Centre 1 →", [box.left + side / 2, box.top + side + 0.6]);
  sheet.text("Centre 2 →", [box.left - 0.6, box.top + side / 2], { isUpright: true });

  for (const trial of range(0, moment.tried)) sheet.dot(place(trial), 0.07, { fill: INK, alpha: 0.4 });
  const isPopulation = run.motion !== "simplex" && run.generations.at(-1)?.[1].length > 1;
  if (!isPopulation) { // A population's best jumps about, and walks no path.
    sheet.line(moment.path.map(place), { stroke: INK, width: 0.22, alpha: 0.5 });
    sheet.line(moment.path.map(place), { stroke: GOLD, width: 0.13 });
  }
  if (run.motion === "simplex") {
    sheet.line(moment.members.map(place), { fill: "#ffffff66", stroke: INK, width: 0.1 }, true);
  }
  for (const k of range(0, moment.members.length).reverse()) {
    drawMember(sheet, place(moment.members[k]), moment.roles?.[k]);
  }
  drawNewest(sheet, moment.newest.map(place));

  const strip = { ...box, top: box.top + side + 1.2, height: 1.9 };
  const toStrip = placing(strip, [0, 0], [scene.histogram.length, Math.max(...scene.histogram)]);
  const tops = scene.histogram.flatMap((count, k) => [[k, count], [k + 1, count]]);
  sheet.line([[0, 0], ...tops, [scene.histogram.length, 0]].map(toStrip), { fill: "#aab2c2" });
  if (!moment.path.length) return;
  const best = { fill: GOLD, stroke: INK, width: 0.11 };
  sheet.dot(place(moment.path.at(-1)), 0.27, best);
  for (const level of run.centers[moment.path.at(-1)]) {
    const [x] = toBox([level, level]);
    sheet.line([[x, strip.top], [x, strip.top + strip.height]], { stroke: INK, width: 0.1 });
    sheet.dot([x, strip.top + strip.height], 0.27, best);
  }
}

// The same centres, each in the place of the nearest of `before`, so that colours don't jump.
function inOrderOf(before, centers) {
  const links = before.flatMap((old, k) => centers.map((center) => ({ k, center, length: distance(old, center) })));
  const ordered = before.map(() => null);
  for (const { k, center } of links.sort((a, b) => a.length - b.length)) {
    if (!ordered[k] && !ordered.includes(center)) ordered[k] = center;
  }
  return ordered;
}

// The rows in a square, coloured by their nearest centre. Returns how to place other points.
function drawRows(sheet, scene, box, centers) {
  const reach = 0.55 * Math.max(scene.high[0] - scene.low[0], scene.high[1] - scene.low[1]);
  const middle = scene.low.map((low, axis) => (low + scene.high[axis]) / 2);
  const place = placing(box, middle.map((each) => each - reach), middle.map((each) => each + reach));
  sheet.box(box, { fill: "#fafbfd", stroke: LINE });
  for (const row of scene.rows) {
    const distances = centers.map((center) => distance(row, center));
    const fill = CLUSTER_COLOURS[distances.indexOf(Math.min(...distances))] ?? SOFT;
    sheet.dot(place(row), 0.03 + 0.008 * box.width, { fill, alpha: 0.65 });
  }
  return place;
}

function drawCenters(sheet, places) {
  places.forEach((place, k) => sheet.dot(place, 0.42, { fill: CLUSTER_COLOURS[k], stroke: INK, width: 0.16 }));
}

// Each solution is a set of centres over the data.
function drawPlane(sheet, scene, run, moment) {
  const side = Math.min(sheet.width, sheet.height) - 0.2;
  const box = { left: (sheet.width - side) / 2, top: (sheet.height - side) / 2, width: side, height: side };
  const steps = [];
  for (const trial of moment.path) {
    const centers = pairs(run.centers[trial]);
    steps.push(steps.length ? inOrderOf(steps.at(-1), centers) : centers);
  }
  const best = steps.at(-1) ?? [];
  const place = drawRows(sheet, scene, box, best);
  sheet.within(box, () => {
    for (const center of moment.members.flatMap((trial) => pairs(run.centers[trial]))) {
      sheet.dot(place(center), 0.15, { fill: "white", stroke: INK, alpha: 0.8 });
    }
    best.forEach((_, k) => sheet.line(steps.map((step) => place(step[k])), { stroke: INK, width: 0.07, alpha: 0.45 }));
    for (const trial of moment.newest.slice(-1)) {
      for (const center of pairs(run.centers[trial])) drawNewest(sheet, [place(center)]);
    }
    drawCenters(sheet, best.map(place));
  });
}

// Each solution is a point between the two objectives. `pointer` picks one, whose centres are shown.
function drawFront(sheet, scene, run, moment, pointer) {
  const box = { left: 1.3, top: 0.2, width: sheet.width - 1.4, height: sheet.height - 1.5 };
  const upright = ([energy, minusSeparation]) => [energy, -minusSeparation];
  const [first, last] = [upright(scene.front[0]), upright(scene.front.at(-1))];
  const toBox = placing(box, [first[0] - 0.06 * last[0], 0], [1.25 * last[0], 1.06 * last[1]]);
  const place = (trial) => toBox(upright(run.objectives[trial]));
  sheet.box(box, { stroke: LINE });
  sheet.text("← Lower energy: a better fit", [box.left + box.width / 2, box.top + box.height + 0.7]);
  sheet.text("Centres further apart →", [0.6, box.top + box.height / 2], { isUpright: true });

  const shown = moment.members.length ? moment.members : range(0, moment.tried);
  const aim = pointer ? [pointer[0] * sheet.width, pointer[1] * sheet.height] : toBox(first);
  const chosen = shown.reduce((a, b) => (distance(place(b), aim) < distance(place(a), aim) ? b : a), shown[0]);
  sheet.within(box, () => {
    sheet.line(scene.front.map((point) => toBox(upright(point))), { stroke: "#aab2c2", width: 0.25 });
    for (const trial of range(0, moment.tried)) sheet.dot(place(trial), 0.07, { fill: INK, alpha: 0.2 });
    drawNewest(sheet, moment.newest.map(place));
    for (const trial of moment.members) drawMember(sheet, place(trial));
    if (chosen !== undefined) sheet.dot(place(chosen), 0.36, { fill: GOLD, stroke: INK, width: 0.13 });
  });
  if (chosen === undefined) return;

  const side = 0.6 * Math.min(box.width, box.height);
  const inset = { left: box.left + box.width - side - 0.3, top: box.top + box.height - side - 0.3, width: side, height: side };
  const centers = pairs(run.centers[chosen]).sort((a, b) => a[0] - b[0]);
  drawCenters(sheet, centers.map(drawRows(sheet, scene, inset, centers)));
}

const VIEWS = { landscape: drawLandscape, plane: drawPlane, front: drawFront };

const chartBox = (width, height) => ({ left: 3.9, top: 1.4, width: width - 5.2, height: height - 2.6 });

// Each run's distance from the best known, against evaluations. Both axes are logarithmic.
function drawCurves(sheet, scene, spent) {
  const box = chartBox(sheet.width, sheet.height);
  const highest = Math.max(1, ...scene.runs.map((run) => run.gains[0][1]));
  const toBox = placing(box, [0, Math.log(scene.nearEnough)], [Math.log(scene.budget), Math.log(highest)]);
  const place = (at, gap) => toBox([Math.log(at), Math.log(Math.max(gap, scene.nearEnough))]);
  const measure = scene.view === "front" ? "Area under the best front still to cover" : "Best energy so far, above the lowest";
  sheet.text(`${measure}, against evaluations`, [0, 0.5], { align: "left" });
  for (let power = Math.round(Math.log10(scene.nearEnough)); 10 ** power <= highest; power++) {
    const gap = 10 ** power;
    sheet.line([place(1, gap), place(scene.budget, gap)], { stroke: LINE, width: 0.05 });
    sheet.text(`${(100 * gap).toLocaleString("en")}%`, [box.left - 0.5, place(1, gap)[1]], { align: "right" });
  }
  for (const at of [1, 3, 10, 30, 100, 300, 1000].filter((each) => each <= scene.budget)) {
    sheet.text(at.toLocaleString("en"), [place(at, 1)[0], box.top + box.height + 0.8]);
  }
  sheet.line([place(spent, highest), place(spent, 0)], { stroke: INK, width: 0.07 });

  scene.runs.forEach((run, k) => {
    const gains = run.gains.filter(([trial]) => run.at[trial] <= spent);
    if (!gains.length) return;
    const ends = [...gains.slice(1).map(([trial]) => run.at[trial]), Math.min(spent, run.evaluations)];
    const steps = gains.flatMap(([trial, gap], i) => [place(run.at[trial], gap), place(ends[i], gap)]);
    sheet.line(steps, { stroke: RUN_COLOURS[k], width: 0.17, alpha: 0.9 });
    if (spent > run.evaluations) {
      sheet.pen.setLineDash([0.15, 0.3]);
      sheet.line([steps.at(-1), place(spent, gains.at(-1)[1])], { stroke: RUN_COLOURS[k], width: 0.12 });
      sheet.pen.setLineDash([]);
    }
    sheet.dot(steps.at(-1), 0.27, { fill: RUN_COLOURS[k], stroke: "white" });
  });
}
