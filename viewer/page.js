// The page's behaviour. viewer/page.c writes the data, and GraphViz has laid out every picture.
// Users' text only ever becomes text nodes.
"use strict";

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const { frames, pool, files, profile } = data;
const canvas = $("canvas");
const READABLE = 0.65; // a scale
const LISTED = 400; // the most lines or rows in one box of the details

let frame, picture; // on show
let selected = 0; // a position among the frame's parts
let found = []; // the parts that the search finds
let shapes = []; // the picture's elements, each with the parts that it stands for
const view = { x: 0, y: 0, scale: 1 };

function make(tag, attributes, ...children) {
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes))
    if (name === "onclick") element.onclick = value;
    else element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const short = (x) => String(Number(x.toPrecision(3)));
const percent = (share) => (100 * share).toFixed(1) + "%";
const duration = (s) => (s >= 1 ? short(s) + " s" : s >= 1e-3 ? short(s * 1e3) + " ms" : short(s * 1e6) + " µs");

function amount([value, certainty], unit) {
  if (value === null || (certainty === "at least" && !value)) return "unknown";
  const power = Math.max(0, Math.min(5, Math.floor(Math.log10(value) / 3)));
  const sign = { "at most": "≤ ", "at least": "≥ ", estimate: "≈ " }[certainty] ?? "";
  return `${sign}${short(value / 1000 ** power)} ${["", "k", "M", "G", "T", "P"][power]}${unit}`;
}

// ---- Frames. Each part comes before those inside it, which reach up to its `end`.

function unpack(f) {
  if (!f || f.named) return f;
  f.parts = f.parts.map((id, at) => ({ ...pool[id], at, end: at + 1, depth: 0 }));
  f.named = new Map();
  for (const part of f.parts.slice(1)) {
    const parent = f.parts[f.parents[part.at]];
    part.depth = parent.depth + (parent.kind === "state" ? 0 : 1);
    if (part.name && !f.named.has(part.name)) f.named.set(part.name, part);
  }
  for (let at = f.parts.length - 1; at > 0; at--) {
    const parent = f.parts[f.parents[at]];
    parent.end = Math.max(parent.end, f.parts[at].end);
  }
  return f;
}

const earlier = () => unpack(frames[frames.indexOf(frame) - 1]);
const namesake = (part, other) => (part.at ? other.named.get(part.name) : other.parts[0]);
const isListed = (part) => part.name || part.kind !== "state";
const inside = (part) => frame.parts.slice(part.at, part.end);
const sourceLine = ([file, line]) => files[file].lines[line - files[file].first] ?? "";
const textOf = (part) => [...(part.kind === "tasklet" ? [] : [part.head]), ...part.lines,
                          ...part.declares.map((text) => "var " + text)];

function showFrame(number) {
  if (!frames[number]) return;
  const was = frame?.parts[selected];
  frame = unpack(frames[number]);
  for (const at of frame.changed)
    frame.parts[at].mark = namesake(frame.parts[at], earlier()) ? "changed" : "new";
  markCurrent($("steps"), $("steps").children[number]);
  $("previous").disabled = number === 0;
  $("next").disabled = number === frames.length - 1;
  $("outline").replaceChildren(...frame.parts.filter(isListed).map(outlineRow));
  showPicture(frame.pictures[0]);
  search();
  select((was && namesake(was, frame))?.at ?? 0);
  if (was && !selected) reveal(shapes.find((shape) => shape.element.matches(".new, .changed")));
}

function outlineRow(part) {
  return (part.row = make("button",
    { class: part.mark ?? "", tabindex: -1, style: `padding-left: ${12 + 10 * part.depth}px`,
      onclick: () => select(part.at) },
    make("b", {}, part.name),
    make("span", {}, part.kind === "tasklet" ? part.lines[0] : part.at ? part.head : "graph"),
    part.at && part.share >= 0 && make("i", {}, percent(part.share))));
}

function markCurrent(list, row) {
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  row?.setAttribute("aria-current", "true");
  row?.scrollIntoView({ block: "nearest" });
}

// ---- The picture

function showPicture(wanted) {
  picture = wanted;
  const svg = new DOMParser().parseFromString(data.drawings[picture.drawing], "image/svg+xml").documentElement;
  svg.querySelectorAll("title").forEach((title) => title.remove());
  canvas.replaceChildren(svg);
  shapes = [...svg.querySelectorAll(".node, .cluster")].flatMap((element) => {
    const [, first, end] = /\bp(\d+)(?: to(\d+))?/.exec(element.getAttribute("class")) ?? [];
    if (element.matches(".array")) return { element, array: element.textContent.trim() };
    return first ? { element, first: +first, end: +(end ?? +first + 1), isFold: !!end } : [];
  });
  for (const { element, first, end } of shapes.filter((shape) => !shape.array)) {
    const mark = frame.parts[first].mark ?? (frame.parts.slice(first, end).some((p) => p.mark) && "changed");
    if (mark) element.classList.add(mark);
  }
  $("out").hidden = !outerPicture();
  $("notice").textContent = !shapes.some((shape) => shape.isFold) ? ""
    : frame.pictures.length > 1 ? "Boxes with a shadow are collapsed. Double-click one to open it."
    : "Only what this step changed is drawn. The list of nodes has the rest.";
  paint();
  fit(READABLE);
}

const covers = (run, first, end = first + 1) => run.first <= first && end <= run.end;
const narrowest = (runs) => runs.sort((a, b) => a.end - a.first - (b.end - b.first))[0];
const pictureOf = (first, end) => narrowest(frame.pictures.filter((p) => covers(p, first, end)));
const shapeOf = (at) => narrowest(shapes.filter((shape) => covers(shape, at)));
const outerPicture = () => narrowest(frame.pictures.filter(
  (p) => covers(p, picture.first, picture.end) && !covers(picture, p.first, p.end)));

function openFold(shape) {
  if (!shape?.isFold) return;
  const inner = [pictureOf(shape.first, shape.end), pictureOf(shape.first)].find((p) => p && p !== picture);
  if (inner) return showPicture(inner);
  const name = frame.parts.slice(shape.first, shape.end).find((part) => part.name)?.name;
  $("notice").textContent = `The inside of this box was left out; --focus ${name} draws it.`;
}

function goOut() {
  if (!outerPicture()) return;
  const from = picture.first;
  showPicture(outerPicture());
  reveal(shapeOf(from));
}

function paint(array) {
  const holder = array ? null : shapeOf(selected), hits = new Set(found.map((part) => shapeOf(part.at)?.first));
  for (const shape of shapes) {
    const isChosen = shape.array ? shape.array === array : shape.first === holder?.first;
    shape.element.classList.toggle("selected", isChosen);
    shape.element.classList.toggle("found", shape.array ? shape.array.toLowerCase().includes(query()) : hits.has(shape.first));
  }
}

function move(dx, dy, factor = 1, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  factor = Math.min(8, Math.max(0.02, view.scale * factor)) / view.scale;
  view.scale *= factor;
  view.x = x + (view.x - x) * factor + dx;
  view.y = y + (view.y - y) * factor + dy;
  canvas.firstChild.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
}

// A picture too tall to be read at a scale of `least` is shown from its top instead.
function fit(least = 0) {
  const width = canvas.firstChild.width.baseVal.value, height = canvas.firstChild.height.baseVal.value;
  const across = (canvas.clientWidth - 24) / width, down = (canvas.clientHeight - 24) / height;
  view.scale = Math.max(0.02, least / 2, Math.min(1.25, across, Math.max(least, down)));
  view.x = (canvas.clientWidth - width * view.scale) / 2;
  view.y = Math.max(12, (canvas.clientHeight - height * view.scale) / 2);
  move(0, 0);
}

function reveal(shape, mayZoom = false) {
  if (!shape) return;
  if (mayZoom && view.scale < READABLE) move(0, 0, READABLE / view.scale);
  const box = shape.element.getBoundingClientRect(), port = canvas.getBoundingClientRect();
  const shift = (low, high, from, to) => low >= from && high <= to ? 0
    : Math.max(from + 40 - low, (from + to - low - high) / 2);
  move(box.width > port.width ? 0 : shift(box.left, box.right, port.left, port.right),
       shift(box.top, box.bottom, port.top, port.bottom));
}

function select(at, mayMove = true) {
  selected = at;
  const holder = shapeOf(at), isDrawn = holder?.first === at && holder.end <= frame.parts[at].end;
  if (mayMove && at && !isDrawn && pictureOf(at) && pictureOf(at) !== picture) showPicture(pictureOf(at));
  if (mayMove) reveal(shapeOf(at), frame.parts[at].end - at < 8);
  markCurrent($("outline"), frame.parts[at].row);
  paint();
  showDetails(partDetails(frame.parts[at]));
}

// ---- Search

const query = () => $("search").value.trim().toLowerCase();

function search() {
  const word = query(), has = (text) => text?.toLowerCase().includes(word);
  found = word ? frame.parts.filter((part) => isListed(part) &&
    (has(part.name) || (part.at && [...textOf(part), ...part.places.map(sourceLine)].some(has)))) : [];
  const hits = new Set(found);
  for (const part of frame.parts.filter(isListed)) part.row.hidden = !!word && !hits.has(part);
  $("found").textContent = word ? `${found.length} found` : frame.parts.filter(isListed).length - 1;
  canvas.classList.toggle("searching", !!word);
  paint();
}

function selectNext(direction) {
  const rows = query() ? found : frame.parts.filter(isListed);
  const next = direction > 0 ? rows.find((part) => part.at > selected) ?? rows[0]
    : rows.findLast((part) => part.at < selected) ?? rows.at(-1);
  if (next) select(next.at);
}

// ---- Details

const note = (text) => make("p", {}, text);
const heading = (title, remark) => make("h2", {}, title, make("span", {}, remark));
const link = (part) => make("button", { class: "link", onclick: () => select(part.at) }, part.name ?? part.head);
const volume = (memlet) => (memlet.bytes ? amount(memlet.bytes, "B") : memlet.text.includes("[") && "left out");
const cut = (items) => items.length > LISTED && note(`${items.length - LISTED} more are left out.`);

// A line is a string, or { text, line, style }.
const listing = (id, lines, style = "") => lines.length > 0 && [
  make("pre", { id, class: style }, lines.slice(0, LISTED).map((line, k) =>
    make("div", { class: `${line.style ?? ""} ${line.line > lines[k - 1]?.line + 1 ? "apart" : ""}`,
                  ...(line.line && { "data-line": line.line }) }, (line.text ?? line) || " "))),
  cut(lines)];

const table = (id, titles, rows) => rows.length > 0 && [
  make("table", { id }, make("tr", {}, titles.map((title) => make("th", {}, title))),
    rows.slice(0, LISTED).map((row) => make("tr", {}, row.map((cell) => make("td", {}, cell))))),
  cut(rows)];

function showDetails(children) {
  const body = make("div", {}, children);
  const jumps = [...body.querySelectorAll("h2")].map((title) =>
    make("button", { class: "link", onclick: () => title.scrollIntoView() }, title.firstChild.textContent));
  $("details").replaceChildren(make("div", { id: "jumps" }, jumps), body);
  $("details").scrollTop = 0;
}

function partDetails(part) {
  const figures = [part.seconds >= 0 && `${duration(part.seconds)}, ${percent(part.share)} of the time`,
                   part.operations && `operations: ${amount(part.operations, "")}`];
  const memlets = part.memlets.map((m) => [m.text, m.use, volume(m)]);
  return [
    make("h3", {}, part.name, make("span", {}, part.kind)),
    note(figures.filter(Boolean).join(" · ")),
    part.at ? listing("text", textOf(part), "wrapped") : roofline(part),
    changes(part.at ? [part] : frame.changed.map((at) => frame.parts[at]), !part.at),
    part.at ? roofline(part) : [heading("Data"), listing("text", textOf(part).slice(1), "wrapped")],
    memlets.length > 0 && [heading("Memlets"), table("memlets", ["elements", "use", "in all"], memlets)],
    source(part),
    code(part),
    part.name && matches(frame.places.find((p) => !p.transient && p.label === (part.at ? part.name : undefined)), part),
  ];
}

function arrayDetails(name) {
  const declared = frame.parts.flatMap((part) => [...(part.at ? [] : part.lines), ...part.declares]);
  const uses = frame.parts.filter((part) => part.end === part.at + 1).flatMap((part) =>
    part.memlets.filter((m) => m.array === name).map((m) => [[link(part), " " + m.text], m.use, volume(m)]));
  return [
    make("h3", {}, name, make("span", {}, "data")),
    listing("text", declared.filter((text) => text.startsWith(name + ":")), "wrapped"),
    heading("Memlets"), table("memlets", ["node and elements", "use", "in all"], uses),
    frame.places.filter((place) => place.transient?.split("/").at(-1) === name).map((place) => matches(place)),
  ];
}

function foldDetails(shape) {
  const all = frame.parts.slice(shape.first, shape.end).filter(isListed);
  const top = all.filter((part) => part.depth === all[0].depth);
  return [
    make("h3", {}, count(all.length, "node"), make("span", {}, "collapsed")),
    make("button", { onclick: () => openFold(shape) }, "Open"),
    table("members", ["node", "work", "time"], top.map((part) =>
      [link(part), part.operations && amount(part.operations, "op"), part.share >= 0 && percent(part.share)])),
  ];
}

function changes(parts, isWhole) {
  const before = earlier(), lines = [];
  const add = (sign, name, texts) => texts.forEach((text) => lines.push(
    { text: `${sign} ${isWhole && name ? name + ": " : ""}${text}`, style: { "+": "added", "-": "removed" }[sign] }));
  for (const part of parts.filter((p) => p.mark)) {
    const now = textOf(part), old = namesake(part, before), was = old ? textOf(old) : [], name = part.at && part.name;
    add("-", name, was.filter((text) => !now.includes(text)));
    add("+", name, now.filter((text) => !was.includes(text)));
    if (String(now) === String(was)) add("~", name, ["moved"]);
  }
  if (isWhole && before)
    for (const [name, old] of before.named) if (!frame.named.has(name)) add("-", name, textOf(old).slice(0, 1));
  return before && (isWhole || lines.length > 0) && [
    heading("Changes", frame.steps.length > 1 ? count(frame.steps.length, "step") : frame.steps[0]),
    frame.steps.length > 1 && isWhole && listing("script", frame.steps),
    listing("changes", lines, "wrapped") || note("No labelled node reads differently.")];
}

function source(part) {
  const places = inside(part).flatMap((p) => p.places);
  return [...new Set(places.map(([file]) => file))].map((number) => {
    const file = files[number], own = new Set(places.filter(([f]) => f === number).map(([, line]) => line));
    const near = (line) => [-2, -1, 0, 1, 2].some((distance) => own.has(line + distance));
    const lines = file.lines.map((text, k) => ({ text, line: file.first + k })).filter(({ line }) => !part.at || near(line));
    lines.forEach((line) => (line.style = part.at && own.has(line.line) ? "marked" : ""));
    return [heading("Source", `${file.path}:${[...own].reduce((a, b) => Math.min(a, b))}`),
            listing("source", lines) || note("This file was not read, so the page does not have its lines.")];
  });
}

// The generated C has a comment with each node's label above its statements. These may call the
// kernel's own functions, which are defined further up.
function codeOf(part) {
  const all = pool[frame.code].split("\n"), labels = new Set(inside(part).map((p) => p.name));
  const margins = all.map(() => (part.at ? -1 : 0)); // of the lines that are taken
  let margin = -1;
  if (part.at) all.forEach((text, k) => {
    const indent = text.search(/\S/), label = /^ *\/\* ([\w.]+) \*\/$/.exec(text)?.[1];
    if (indent >= 0 && (indent < margin || (label && indent === margin))) margin = -1;
    if (margin < 0 && label && labels.has(label)) margin = indent;
    margins[k] = margin;
  });
  const called = new Set();
  for (let k = all.length - 1; part.at && k >= 0; k--) {
    const name = /^\S.*\b(\w+)\((?!\()/.exec(all[k])?.[1];
    const taken = called.has(name) && !name.startsWith("weir_") ? all.indexOf("}", k) + 1 : 0;
    margins.fill(0, k, taken);
    for (let line = k; line < Math.max(taken, k + 1); line++)
      if (margins[line] >= 0) called.add(/^ +(\w+)\(/.exec(all[line])?.[1] ?? "");
  }
  return all.flatMap((text, k) => (margins[k] < 0 ? [] : { text: text.slice(margins[k]), line: k + 1 }));
}

function code(part) {
  if (frame.noCode) return [heading("Generated C"), note(frame.noCode)];
  let owner = part, lines;
  while (!(lines = codeOf(owner)).length) owner = frame.parts[frame.parents[owner.at]];
  return [heading("Generated C", owner !== part && `within ${owner.name ?? "its state"}`), listing("code", lines)];
}

function matches(place, part) {
  const command = `weir match${part && !part.at ? "" : " --at " + (part?.name ?? place.transient)}`;
  let call = part;
  while (call?.at && (call = frame.parts[frame.parents[call.at]]).kind !== "nested graph");
  if (call?.at) return [heading("Steps"), note(`Steps do not reach into a nested graph: 'inline ${call.name}' first.`)];
  if (!place) return [heading("Steps"), note(`Left out to keep the page quick; '${command}' lists them.`)];
  const groups = { yes: "Apply here", near: "Stopped by the analysis", no: "Do not fit" };
  return [heading("Steps", place.transient),
    Object.entries(groups).map(([verdict, title]) => {
      const some = place.matches.map((id) => pool[id]).filter((match) => match.verdict === verdict);
      return some.length > 0 && make("details", { id: verdict, ...(verdict !== "no" && { open: "" }) },
        make("summary", {}, `${title} (${some.length})`),
        some.map((match) => make("div", { class: "match " + verdict }, make("code", {}, match.line), note(pool[match.text]))));
    }),
    !!place.partial && note(`Some steps were too costly to decide here and are left out; '${command}' tries them all.`)];
}

// ---- The roofline, on logarithmic axes

function roofline(part) {
  if (!profile || frame !== frames.at(-1) || (part.at && !profile.rows.some((row) => row.name === part.name))) return;
  const rows = profile.rows.map((row) => ({ ...row, part: frame.named.get(row.name), share: row.seconds / profile.seconds,
    x: row.operations[0] / row.bytes[0], y: row.operations[0] / row.seconds / 1e9 })).sort((a, b) => b.seconds - a.seconds);
  const figure = (x) => (x > 0 && isFinite(x) ? short(x) : "–");
  const points = rows.filter((row) => row.x > 0 && row.y > 0 && isFinite(row.x + row.y));
  return [
    heading("Roofline", `${duration(profile.seconds)} on ${count(profile.threads, "thread")}${profile.sizes && " at " + profile.sizes}`),
    profile.peak > 0 && profile.bandwidth > 0 && chart(points, part),
    points.length < rows.length && note(`Not plotted, for lack of operations or bytes: ${count(rows.length - points.length, "row")}.`),
    table("times", ["node", "time", "share", "GFLOP/s", "GB/s", "op/B"],
      rows.filter((row, k) => (part.at ? row.part === part : k < 12)).map((row) => [row.part ? link(row.part) : row.name,
        duration(row.seconds), percent(row.share), figure(row.y), figure(row.bytes[0] / row.seconds / 1e9), figure(row.x)])),
    !part.at && rows.length > 12 && note(`The slowest 12 of ${rows.length}; the list of nodes has every share.`),
  ];
}

function chart(points, part) {
  const peak = profile.peak / 1e9, bandwidth = profile.bandwidth / 1e9, ridge = peak / bandwidth;
  const axis = (values, from, to) => {
    const low = Math.floor(Math.log10(Math.min(...values) / 1.3)), high = Math.ceil(Math.log10(Math.max(...values) * 1.5));
    const place = (value) => from + ((Math.log10(value) - low) / (high - low)) * (to - from);
    return Object.assign(place, { ticks: Array.from({ length: high - low + 1 }, (_, k) => 10 ** (low + k)) });
  };
  const x = axis([ridge / 10, ridge * 2, ...points.map((p) => p.x)], 44, 404);
  const y = axis([peak, bandwidth * x.ticks[0], ...points.map((p) => p.y)], 196, 12);
  const label = (left, top, anchor, text, style = "") => make("svg:text", { x: left, y: top, "text-anchor": anchor, class: style }, text);
  const named = [];
  for (const p of [...points.filter((q) => q.part === part), ...points.slice(0, 6)])
    if (named.every((q) => Math.abs(y(q.y) - y(p.y)) > 11 || Math.abs(x(q.x) - x(p.x)) > 90)) named.push(p);
  const radius = (p) => 3 + 7 * Math.sqrt(Math.min(1, p.share));
  return make("svg:svg", { id: "roofline", viewBox: "0 0 420 230", role: "img", "aria-label": "Roofline; the table below has its figures" },
    x.ticks.map((t) => [make("svg:line", { x1: x(t), x2: x(t), y1: 12, y2: 196 }), label(x(t), 209, "middle", short(t))]),
    y.ticks.map((t) => [make("svg:line", { x1: 44, x2: 404, y1: y(t), y2: y(t) }), label(39, y(t) + 3, "end", short(t))]),
    make("svg:polyline", { points: `44,${y(bandwidth * x.ticks[0])} ${x(ridge)},${y(peak)} 404,${y(peak)}` }),
    label(400, 178, "end", `peak ${short(peak)} GFLOP/s`),
    label(400, 190, "end", `memory ${short(bandwidth)} GB/s`),
    label(224, 224, "middle", "operations per byte"), label(49, 24, "start", "GFLOP/s"),
    points.map((p) => make("svg:circle",
      { cx: x(p.x), cy: y(p.y), r: radius(p), class: p.part === part ? "selected" : "", onclick: () => p.part && select(p.part.at) },
      make("svg:title", {}, p.name))),
    named.map((p) => x(p.x) > 320 ? label(x(p.x) - radius(p) - 3, y(p.y) + 3, "end", p.name, "name")
                                  : label(x(p.x) + radius(p) + 3, y(p.y) + 3, "start", p.name, "name")));
}

// ---- Input

const shapeAt = (event) => shapes.find((shape) => shape.element.contains(event.target));
const stepBy = (distance) => showFrame(frames.indexOf(frame) + distance);
const toggleTheme = () => document.documentElement.classList.toggle("dark");
let drag = null;

canvas.onpointerdown = (event) => (drag = { x: event.clientX, y: event.clientY, distance: 0 });
window.onpointermove = (event) => {
  if (!drag || drag.isOver || !event.buttons) return;
  const dx = event.clientX - drag.x, dy = event.clientY - drag.y;
  drag = { x: event.clientX, y: event.clientY, distance: drag.distance + Math.hypot(dx, dy) };
  move(dx, dy);
};
window.onpointerup = () => drag && (drag.isOver = true);
canvas.onclick = (event) => {
  if (drag?.distance > 4) return;
  const shape = shapeAt(event);
  select(shape?.first ?? 0, false);
  if (shape?.array) {
    paint(shape.array);
    showDetails(arrayDetails(shape.array));
  } else if (shape?.isFold && (shape.end > frame.parts[shape.first].end || !isListed(frame.parts[shape.first]))) {
    showDetails(foldDetails(shape));
  }
};
canvas.ondblclick = (event) => openFold(shapeAt(event));
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const port = canvas.getBoundingClientRect(), unit = event.deltaMode ? 30 : 1;
  const factor = Math.exp(-Math.max(-30, Math.min(30, event.deltaY * unit)) / 120);
  if (event.ctrlKey || event.metaKey) move(0, 0, factor, event.clientX - port.left, event.clientY - port.top);
  else move(-event.deltaX * unit, -event.deltaY * unit);
}, { passive: false });

const actions = {
  "[": () => stepBy(-1), "]": () => stepBy(1), j: () => selectNext(1), k: () => selectNext(-1),
  "+": () => move(0, 0, 1.25), "=": () => move(0, 0, 1.25), "-": () => move(0, 0, 0.8), 0: () => fit(),
  u: goOut, t: toggleTheme, "/": () => $("search").select(), Escape: () => select(0),
};
const canvasActions = {
  ArrowLeft: () => move(60, 0), ArrowRight: () => move(-60, 0), ArrowUp: () => move(0, 60), ArrowDown: () => move(0, -60),
  Enter: () => openFold(shapeOf(selected)),
};
const searchActions = {
  ArrowDown: actions.j, ArrowUp: actions.k,
  Enter() {
    const exact = found.find((part) => part.name?.toLowerCase() === query());
    if (exact) select(exact.at);
    else selectNext(1);
    canvas.focus();
  },
  Escape() { $("search").value = ""; search(); canvas.focus(); },
};
document.onkeydown = (event) => {
  const keys = event.target === $("search") ? searchActions
    : event.target === canvas || event.target === document.body ? { ...actions, ...canvasActions } : actions;
  const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey); // AltGr types brackets
  if (isShortcut || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
};
$("search").oninput = search;
for (const [id, key] of Object.entries({ previous: "[", next: "]", larger: "+", smaller: "-", fit: "0", out: "u", theme: "t" }))
  $(id).onclick = actions[key];

// ---- Start

if (matchMedia("(prefers-color-scheme: dark)").matches) toggleTheme();
let stepCount = 0;
$("history").hidden = frames.length === 1;
$("steps").append(...frames.map(({ steps }, number) => {
  const [verb, ...rest] = (steps[0] ?? "as written").split(" "), isMixed = steps.some((step) => step.split(" ")[0] !== verb);
  stepCount += steps.length;
  return make("button", { tabindex: -1, title: steps.slice(0, 20).join("\n"), onclick: () => showFrame(number) },
    make("i", {}, String(stepCount)), make("b", {}, number ? verb : "as written"),
    make("span", {}, steps.length > 1 ? (isMixed ? `and ${steps.length - 1} more` : `× ${steps.length}`) : number && rest.join(" ")));
}));
showFrame(frames.length - 1);
if (data.focus) select(data.focus);
$("title").textContent = frame.parts[0].name;
document.title = `${frame.parts[0].name} – weir`;
$("about").textContent = [files[frame.parts[0].places[0]?.[0]]?.path, stepCount && count(stepCount, "step"), data.sizes].filter(Boolean).join("  ·  ");
$("key").append("Edge width: bytes moved", profile ? " · Fill: share of the time" : "");
if (stepCount) $("key").append(" · ", make("b", { class: "new" }, "+ new (solid)"), " · ", make("b", { class: "changed" }, "~ changed (dashed)"));
