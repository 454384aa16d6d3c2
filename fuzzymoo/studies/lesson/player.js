// The controls. All panels share one clock, which counts evaluations.

const PLAYING_SECONDS = 30; // For a whole scene, at normal speed.
const LONG_STEP = 20; // One generation of the genetic algorithm.

const byId = (id) => document.getElementById(id);
const scenes = JSON.parse(byId("scenes").textContent);
const [tabs, stages, notes] = ["nav button", ".scene", ".notes"].map((kind) => [...document.querySelectorAll(kind)]);

// `clock` is the evaluations spent. While playing it runs between whole numbers.
const state = { scene: 0, clock: 1, isPlaying: false, pointer: null };
const budget = () => scenes[state.scene].budget;
const spent = () => Math.floor(state.clock);

function gapText(scene, gap) {
  if (gap === undefined) return "No value yet";
  const percent = `${(100 * gap).toLocaleString("en", { maximumSignificantDigits: gap < 1 ? 2 : 3 })}%`;
  if (scene.view === "front") return `${percent} short of the best front`;
  return gap <= scene.nearEnough ? "At the lowest energy ✓" : `${percent} above the lowest`;
}

function draw() {
  const scene = scenes[state.scene];
  stages[state.scene].querySelectorAll(".panel").forEach((panel, k) => {
    const run = scene.runs[k];
    const moment = momentOf(run, spent());
    panel.style.setProperty("--colour", RUN_COLOURS[k]);
    panel.querySelector(".gap").textContent = gapText(scene, moment.gap);
    panel.querySelector(".now").textContent = moment.sentence;
    VIEWS[scene.view](new Sheet(panel.querySelector("canvas")), scene, run, moment, state.pointer);
  });
  drawCurves(new Sheet(byId("curves")), scene, spent());
  byId("scrub").value = (byId("scrub").max * Math.log(state.clock)) / Math.log(budget());
  byId("scrub").setAttribute("aria-valuetext", `${spent()} evaluations`);
  byId("spent").value = spent();
  byId("play").textContent = state.isPlaying ? "Pause" : "Play";
}

function goTo(evaluations) {
  state.isPlaying = false;
  state.clock = Math.min(Math.max(Math.round(evaluations) || 1, 1), budget());
  draw();
}

// The slider and the chart are logarithmic: one optimizer needs ten evaluations, another a thousand.
const goToShare = (share) => goTo(budget() ** share);

function showScene(number) {
  state.scene = number;
  scenes.forEach((_, k) => {
    stages[k].hidden = notes[k].hidden = k !== number;
    tabs[k].setAttribute("aria-current", k === number);
  });
  byId("budget").textContent = budget().toLocaleString("en");
  byId("spent").max = budget();
  goTo(1);
}

let nextFrame = 0;

function playOrPause() {
  if (state.isPlaying) return goTo(spent());
  if (spent() === budget()) state.clock = 1;
  state.isPlaying = true;
  let before = performance.now();
  const frame = () => {
    if (!state.isPlaying) return;
    const now = performance.now();
    const seconds = Math.min((now - before) / 1000, 0.5); // A hidden tab gets no frames.
    before = now;
    state.clock *= budget() ** ((seconds * byId("speed").value) / PLAYING_SECONDS);
    if (state.clock >= budget()) return goTo(budget());
    draw();
    nextFrame = requestAnimationFrame(frame);
  };
  cancelAnimationFrame(nextFrame);
  frame();
}

const stepBy = (direction, event) => goTo(spent() + direction * (event.shiftKey ? LONG_STEP : 1));

const KEYS = {
  " ": playOrPause,
  ArrowRight: (event) => stepBy(1, event),
  ArrowLeft: (event) => stepBy(-1, event),
  Home: () => goTo(1),
  End: () => goTo(budget()),
};
scenes.forEach((_, k) => (KEYS[k + 1] = () => showScene(k)));

document.addEventListener("keydown", (event) => {
  const isOwnKey = event.target.matches("select, #spent") || (event.key === " " && event.target.matches("button, summary"));
  if (isOwnKey || event.ctrlKey || event.metaKey || event.altKey || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key](event);
});

// After a click with the mouse, Space should play, and not press the same thing again.
document.addEventListener("click", (event) => {
  if (event.detail) event.target.closest("button, summary")?.blur();
});

tabs.forEach((tab, k) => tab.addEventListener("click", () => showScene(k)));
byId("play").addEventListener("click", playOrPause);
byId("restart").addEventListener("click", () => goTo(1));
byId("back").addEventListener("click", (event) => stepBy(-1, event));
byId("step").addEventListener("click", (event) => stepBy(1, event));
byId("scrub").addEventListener("input", ({ target }) => goToShare(target.value / target.max));
byId("spent").addEventListener("focus", () => goTo(spent()));
byId("spent").addEventListener("keyup", ({ key, target }) => key === "Enter" && target.blur());
byId("spent").addEventListener("change", ({ target }) => goTo(target.valueAsNumber));

function scrubOnChart(event) {
  if (event.buttons !== 1) return;
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  const box = chartBox(event.target.clientWidth / rem, event.target.clientHeight / rem);
  goToShare((event.offsetX / rem - box.left) / box.width);
}
byId("curves").addEventListener("pointerdown", scrubOnChart);
byId("curves").addEventListener("pointermove", scrubOnChart);

function pointAtFront({ target, offsetX, offsetY }) {
  state.pointer = [offsetX / target.clientWidth, offsetY / target.clientHeight];
  draw();
}
for (const canvas of document.querySelectorAll(".front canvas")) {
  canvas.addEventListener("pointerdown", pointAtFront);
  canvas.addEventListener("pointermove", pointAtFront);
}

for (const scene of scenes.filter((each) => each.landscape)) {
  scene.picture = new Image();
  scene.picture.addEventListener("load", draw);
  scene.picture.src = scene.landscape;
}
showScene(0);
const resizing = new ResizeObserver(draw);
for (const stage of document.querySelectorAll(".stage")) resizing.observe(stage);
