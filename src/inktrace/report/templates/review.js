const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const everything = data.tasks.flatMap((task) => task.records);
const CARD_WIDTH = 180;
const STORE = `inktrace review ${location.pathname} ${data.cohort}`;
const stored = new Set(ifAllowed(() => JSON.parse(localStorage.getItem(STORE))));
const marked = new Set(everything.map((record) => record.name).filter((name) => stored.has(name)));
const held = new WeakMap();
let shown = [], columns = 0, current = null, playing = 0;

// A browser may forbid storage. The marks then last until the page is closed.
function ifAllowed(useStorage) {
  try {
    return useStorage();
  } catch {
    return null;
  }
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showPicture(canvas, record, width, height) {
  const image = element("img", { src: `data:image/jpeg;base64,${record.picture}` });
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  image.onload = () => {
    if (canvas.id === "stage" && record !== current) return;
    const scale = Math.min(canvas.width / image.width, canvas.height / image.height);
    const across = scale * image.width, down = scale * image.height, context = canvas.getContext("2d");
    context.imageSmoothingQuality = "high";
    context.drawImage(image, (canvas.width - across) / 2, (canvas.height - down) / 2, across, down);
  };
}

// The only code that knows what a record holds. `until` is the share of its time that has passed.
function draw(canvas, record, width, height, until = 1) {
  if (record.picture) return showPicture(canvas, record, width, height);
  const bytes = atob(record.trace), { extent, flag } = data;
  const number = (at) => bytes.charCodeAt(2 * at) | (bytes.charCodeAt(2 * at + 1) << 8);
  const points = Array.from({ length: bytes.length / 6 }, (_, k) => {
    const x = number(3 * k), y = number(3 * k + 1), t = number(3 * k + 2) / 0xffff;
    return { x: (x % flag) - 2 * extent, y: 2 * extent - (y % flag), t, down: x >= flag, joined: y >= flag };
  });
  const inked = points.filter((point) => point.down), framed = inked.length ? inked : points;
  const reach = (axis) => framed.reduce((most, point) => Math.max(most, Math.abs(point[axis])), 1);
  const scale = 0.45 * Math.min(width / reach("x"), height / reach("y"));
  const ink = new Path2D(), air = new Path2D(), rest = new Path2D();
  let pen = points[0];
  points.forEach((point, k) => {
    const before = point.joined ? points[k - 1] : point, onPaper = before.down && point.down;
    const line = (path, to) => {
      path.moveTo(before.x * scale, before.y * scale);
      path.lineTo(to.x * scale + 0.01, to.y * scale);
    };
    if (point.t > until && onPaper) line(rest, point);
    if (before.t > until) return;
    const share = point.t > until ? (until - before.t) / (point.t - before.t) : 1;
    pen = { x: before.x + share * (point.x - before.x), y: before.y + share * (point.y - before.y), down: onPaper };
    line(onPaper ? ink : air, pen);
  });
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.translate(width / 2, height / 2);
  context.lineCap = "round";
  const thickness = height > 200 ? 1.6 : 1;
  for (const [path, colour, lineWidth] of [[rest, "#dde3e9", 1], [air, "#a9c8e4", 0.6], [ink, "#1c2733", 1]]) {
    Object.assign(context, { strokeStyle: colour, lineWidth: lineWidth * thickness }).stroke(path);
  }
  if (until < 1) {
    context.fillStyle = pen.down ? "#b3361f" : "#1f5f99";
    context.arc(pen.x * scale, pen.y * scale, 5, 0, 2 * Math.PI);
    context.fill();
  }
}

function card(record, width) {
  const canvas = element("canvas");
  draw(canvas, record, width, 148);
  const box = element("input", { type: "checkbox", onchange: () => mark(record, box.checked) });
  const said = record.doubts.join(" ") || (record.picture ? "" : `${record.seconds.toFixed(1)} s, `) + record.size;
  const made = element("article", { className: record.doubts.length ? "card doubtful" : "card" },
    element("button", { ariaLabel: `Open ${record.name}`, onclick: () => open(record) }, canvas),
    element("b", { title: record.name }, record.who),
    element("p", { title: said }, said),
    element("label", {}, box, "Leave out"));
  made.dataset.name = record.name;
  return showMark(made);
}

function showMark(made) {
  made.querySelector("input").checked = made.classList.toggle("marked", marked.has(made.dataset.name));
  return made;
}

// A row keeps its height, and holds cards only while it is near the window.
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting, boundingClientRect } of entries) {
    const width = (boundingClientRect.width + 10) / columns - 12;
    target.replaceChildren(...(isIntersecting ? held.get(target).map((record) => card(record, width)) : []));
  }
}, { rootMargin: "500px" });

const fitting = () => Math.max(1, Math.floor($("tasks").clientWidth / CARD_WIDTH));

function layOut() {
  const wanted = $("search").value.trim().toLowerCase();
  const passes = { all: () => true, doubtful: (r) => r.doubts.length, marked: (r) => marked.has(r.name) }[$("filter").value];
  const sections = [], options = [];
  columns = fitting();
  shown = [];
  watcher.disconnect();
  for (const task of data.tasks) {
    const records = task.records.filter((record) => passes(record) && record.who.toLowerCase().includes(wanted));
    if (!records.length) continue;
    const doubtful = task.records.filter((record) => record.doubts.length).length;
    const about = `${doubtful} doubtful of ${task.records.length}`;
    const unchecked = task.compared ? "" : ". Shapes were not compared: too few people drew it, or too differently.";
    const section = element("section", {}, element("h2", {}, task.name, element("span", { className: "soft" }, about + unchecked)));
    for (let first = 0; first < records.length; first += columns) {
      const row = section.appendChild(element("div", { className: "row" }));
      held.set(row, records.slice(first, first + columns));
      watcher.observe(row);
    }
    shown = shown.concat(records);
    sections.push(section);
    options.push(element("option", {}, `${task.name} (${about})`));
  }
  $("tasks").style.setProperty("--columns", columns);
  $("tasks").replaceChildren(...(sections.length ? sections : [element("p", {}, "No recording fits.")]));
  $("jump").replaceChildren(...options);
}

function mark(record, on) {
  marked[on ? "add" : "delete"](record.name);
  showMarks();
}

function showMarks() {
  const names = [...data.earlier, ...everything.map((record) => record.name).filter((name) => marked.has(name))];
  // A JSON string is a TOML string, except that TOML also escapes the character DEL.
  const quoted = names.map((name) => `  ${JSON.stringify(name).replaceAll("\x7f", "\\u007f")},\n`);
  $("lines").textContent = `exclude_recordings = [\n${quoted.join("")}]\n`;
  $("show-lines").textContent = `Lines for cohort.toml (${marked.size} marked)`;
  $("mark").checked = marked.has(current?.name);
  $("copy").textContent = "Copy";
  document.querySelectorAll(".card").forEach(showMark);
  ifAllowed(() => localStorage.setItem(STORE, JSON.stringify([...marked])));
}

function open(record) {
  if (!record) return;
  current = record;
  const distance = record.distance === null ? "Its shape was not compared with the task's."
    : `Distance from the task's usual look: ${record.distance.toFixed(2)}, where 1 is the limit.`;
  const list = (lines) => lines.map((line) => element("li", {}, line));
  $("title").textContent = record.name;
  $("doubts").replaceChildren(...list(record.doubts));
  $("notes").replaceChildren(...list([`${record.source}: ${record.device}; ${record.size}`, distance, ...record.notes]));
  $("mark").checked = marked.has(record.name);
  $("play").disabled = !record.seconds;
  if (!$("detail").open) $("detail").showModal();
  pause();
  showMoment(1);
}

function showMoment(share) {
  $("moment").value = share;
  $("clock").textContent = current.picture ? "" : `${(share * current.seconds).toFixed(1)} of ${current.seconds.toFixed(1)} s`;
  draw($("stage"), current, $("stage").clientWidth, $("stage").clientHeight, share);
}

function pause() {
  cancelAnimationFrame(playing);
  playing = 0;
  $("play").textContent = "Play";
}

function play() {
  let share = $("moment").valueAsNumber % 1, last;
  const frame = (now) => {
    share = Math.min(1, share + ((now - (last ?? now)) / 1000) * $("speed").value / current.seconds);
    last = now;
    showMoment(share);
    if (share < 1) playing = requestAnimationFrame(frame);
    else pause();
  };
  playing = requestAnimationFrame(frame);
  $("play").textContent = "Pause";
}

const step = (by) => open(shown[shown.indexOf(current) + by]);
$("play").onclick = () => (playing ? pause() : play());
$("moment").oninput = () => { pause(); showMoment($("moment").valueAsNumber); };
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("mark").onchange = () => mark(current, $("mark").checked);
$("detail").onclose = pause;
$("detail").onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("#moment, #speed")) return;
  ({ arrowleft: $("previous"), arrowright: $("next"), x: $("mark") })[event.key.toLowerCase()]?.click();
};
$("show-lines").onclick = () => $("result").showModal();
$("copy").onclick = async () => {
  getSelection().selectAllChildren($("lines"));
  await navigator.clipboard.writeText($("lines").textContent);
  $("copy").textContent = "Copied";
};
$("clear").onclick = () => {
  if (!confirm(`Clear all ${marked.size} marks?`)) return;
  marked.clear();
  showMarks();
};
$("jump").onchange = () => $("tasks").children[$("jump").selectedIndex].scrollIntoView();
$("filter").onchange = $("search").oninput = layOut;
addEventListener("resize", () => fitting() === columns || layOut());
layOut();
showMarks();
