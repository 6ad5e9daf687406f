// The page itself. The user's text reaches it only as textContent, or as a field's value.

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { tokens, templates, columns } = data;
const N_KEYS = 10, SHORTEST_STRETCH = 0.01;
const NO_CONTOUR = {
  unvoiced: "It has too little voicing for a contour.",
  unreadable: "Its recording could not be read.",
  "no times": "It lacks a start, an end or a landmark. Mend that in the corpus itself.",
  "too little speech": "Its speaker has too little speech to centre on.",
};
const KEYS = {
  ArrowLeft: "previous", ArrowUp: "previous", ArrowRight: "next", ArrowDown: "next", " ": "listen", c: "context", h: "hum",
  k: "keep", x: "exclude", u: "up", d: "down", z: "undo", l: "label", Backspace: "reset", Delete: "reset",
};

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function complain(text) {
  if (!byId("notice").textContent.includes(text)) byId("notice").append(`${text} `);
  byId("notice").hidden = false;
}

const choices = new Choices(data, complain);
const views = [{ ...data.views[0], title: "Not yet checked", isChecked: false }, ...data.views, { title: "Checked", isChecked: true }];
const past = [];  // what each change replaced, for undoing
let view, listed, place, token, samples, pictures, stretch, offered;
let isDeaf = false;  // after L with no label, so that what is typed next corrects nothing

// Choices outlive a run, and the next run's templates may have other names.
const templateNumbers = new Map(data.templateNumbers);
const templateNumber = value => templateNumbers.get(value) ?? templates.findIndex(template => template.value === value);
const isStale = ([action, column, value]) => action == "relabel" && column == "template" && templateNumber(value) < 0;
const rowsOf = token => choices.get(token.id).filter(row => !isStale(row));
// A token that this run did not select may have a template of another run, and keeps it.
const onPage = new Set(tokens.map(token => token.id));
const savedRows = token => (data.isSelection && !onPage.has(token.id) ? token.rows : rowsOf(token));
const templateOf = token => {
  const value = newLabel(rowsOf(token), "template");
  return value === undefined || token.template < 0 ? token.template : templateNumber(value);
};
const columnNumber = () => Math.max(0, columns.findIndex(column => column.name == view.column));
const labelOf = (token, number) => newLabel(rowsOf(token), columns[number].name) ?? token.labels[number];

// The pitch on the page already has the shifts that the run applied.
function addedOctaves(token, time) {
  const isInside = time >= token.start - 1e-4 && time < token.end - 1e-7;
  return isInside ? octavesAt(time, rowsOf(token)) - octavesAt(time, choices.before(token.id)) : 0;
}

function contourOf(token) {
  const shifts = token.times.map(time => 12 * addedOctaves(token, time));
  const mean = data.isCentredOnItself ? shifts.reduce((a, b) => a + b) / shifts.length : 0;
  return { values: token.contour.map((value, i) => value + (shifts[i] - mean) / token.unit), zero: token.zero + mean };
}

const pitchOf = token => token.f0.map((hz, i) => hz * 2 ** addedOctaves(token, token.frames[i]));
const placeOf = token => token.name + (token.isTimed && token.shown && !token.isWhole ? `, ${token.start.toFixed(2)} s` : "");

function listItem(token, number) {
  const template = templates[templateOf(token)], lines = [];
  if (template) lines.push([template.points, template.colour + "70", 4], [contourOf(token).values, "#1c2128", 1.4]);
  const values = lines.flatMap(line => line[0]), picture = sketch(lines, Math.min(...values), Math.max(...values));
  picture.classList.add("spark");
  const label = view.column && `${view.column} ${labelOf(token, columnNumber())}`;
  const what = element("span", { className: "what" },
    element("span", {}, placeOf(token)),
    element("small", {}, [token.about.label, template?.name ?? token.status, label, token.doubt].filter(Boolean).join(" · ")),
    element("span", { className: "choice" }, inWords(rowsOf(token))));
  function onclick() {
    moveTo(number);
    byId("name").scrollIntoView({ block: "nearest" });  // on a phone, the list is below the token
  }
  return element("li", {}, element("button", { tabIndex: -1, onclick }, picture, what));
}

function showView(number, at = 0) {
  view = views[number];
  byId("view").value = number;
  listed = (view.tokens?.map(i => tokens[i]) ?? tokens).filter(token => view.isChecked !== !rowsOf(token).length);
  const hidden = view.isChecked === false ? 0 : (view.total ?? choices.all().length) - listed.length;
  byId("count").textContent = `${listed.length.toLocaleString("en")} token${listed.length == 1 ? "" : "s"}` +
    (hidden > 0 ? `; ${hidden.toLocaleString("en")} more are not on this page` : "");
  byId("list").replaceChildren(...listed.map(listItem));
  if (columns.length) {
    const column = columns[columnNumber()];
    byId("labelling").hidden = false;
    byId("column").textContent = column.name;
    byId("levels").replaceChildren(...column.values.map(value => element("option", { value })));
  }
  byId("token").hidden = !listed.length;
  byId("empty").hidden = listed.length > 0;
  token = undefined;
  showTally();
  if (listed.length) showToken(at);
}

function showToken(number) {
  place = Math.min(listed.length - 1, Math.max(0, number));
  token = listed[place];
  [samples, pictures, stretch] = [token.sound && decodeSound(token.sound), {}, null];
  choices.inStorage(() => sessionStorage.setItem(choices.prefix, JSON.stringify([view.title, token.id, data.run?.name])));
  if (columns.length) byId("label").value = labelOf(token, columnNumber());
  refresh();
  const list = byId("list"), { offsetTop, offsetHeight } = list.children[place];
  list.scrollTop = Math.min(offsetTop, Math.max(list.scrollTop, offsetTop + offsetHeight - list.clientHeight));
}

function refresh() {
  const rows = rowsOf(token), template = templates[templateOf(token)];
  document.querySelector("#list [aria-current]")?.removeAttribute("aria-current");
  byId("list").children[place].replaceWith(listItem(token, place));
  byId("list").children[place].firstChild.setAttribute("aria-current", true);
  byId("name").textContent = placeOf(token);
  const facts = new Map([...Object.entries(token.about), ...columns.map((column, i) => [column.name, labelOf(token, i)])]);
  byId("about").textContent = [`${place + 1} of ${listed.length}`, ...[...facts].filter(fact => fact[1]).map(fact => fact.join(": "))].join(" · ");
  const measures = { probability: token.confidence, distance: token.distance };
  byId("result").replaceChildren(
    template ? `The model's template: ${templates[token.template].name}` : NO_CONTOUR[token.status] ?? token.status,
    ...Object.entries(measures).filter(pair => pair[1] !== undefined).map(([name, value]) => ` · ${name} ${value.toFixed(2).replace("-0.00", "0.00")}`),
    token.margin < 0 ? " · another template is nearer" : "",
    element("span", { className: "doubt" }, token.doubt ? ` · doubtful: ${token.doubt}, as its pitch ${data.doubts[token.doubt]}` : ""));
  byId("choice").textContent = isDeaf ? "There is no label to change here. The keys are off until you press Enter or Escape." : inWords(rows);
  if (columns.length && document.activeElement != byId("label")) byId("label").value = labelOf(token, columnNumber());
  const canShift = !data.isScaled && token.f0?.length;
  const can = { listen: samples, context: samples, hum: canShift, up: canShift, down: canShift, undo: past.length, reset: rows.length };
  // A correction with no times would be taken for one of the whole recording.
  can.keep = can.exclude = token.hasTimes;
  byId("label").disabled = !token.hasTimes;
  for (const button of document.querySelectorAll("[data-do]")) {
    const name = button.dataset.do;
    button.disabled = name in can && !can[name];
    if (name == "keep" || name == "exclude") button.setAttribute("aria-pressed", has(rows, name));
  }
  showTemplates();
  showSignal();
  showTally();
}

function showSignal() {
  byId("signal").hidden = !token.shown;
  const parts = [];
  if (token.shown) {
    const plotted = data.isScaled ? semitones : hz => hz, own = templates[templateOf(token)];
    const zero = own && contourOf(token).zero;
    drawSignal(byId("signal"), token, {
      samples, pictures, stretch,
      rate: data.rate,
      unit: data.isScaled ? "F0" : "Hz",
      pitch: { values: pitchOf(token).map(plotted), before: token.f0.map(plotted) },
      template: own && { times: token.times, values: own.points.map(value => plotted(hertz(zero + value * token.unit))) },
    });
    parts.push(own ? "The dots are the pitch, and the dashed line is the template." : "The dots are the pitch.");
    if (!samples && byId("autoplay")) parts.push("There is no sound for this token.");
    if (token.isCut) parts.push("Only a part of this long token is shown and played.");
    if (token.frames.some(time => addedOctaves(token, time))) parts.push("Unless you choose a template, the next run picks one for the shifted pitch.");
    if (stretch) parts.push("A shift now moves only the marked stretch.");
    else if (!data.isScaled) parts.push("Drag to shift only a part.");
  }
  byId("caption").textContent = parts.join(" ");
}

// A template's key is the digit in its name, as for tone 3; or else its number; or else a free one.
function withKeys(numbers) {
  const named = numbers.map(k => templates[k].name.match(/^\D*(\d)\D*$/)?.[1]);
  const keys = named.map(digit => (named.indexOf(digit) == named.lastIndexOf(digit) ? digit : undefined));
  const free = (...digits) => digits.find(digit => digit.length == 1 && !keys.includes(digit));
  numbers.forEach((k, i) => (keys[i] ??= free(String(k))));
  numbers.forEach((_, i) => (keys[i] ??= free(..."0123456789")));
  return new Map(keys.map((key, i) => [key, numbers[i]]));
}

// With more templates than digits, the digits go to the nearest ones.
function showTemplates() {
  const own = templateOf(token), contour = own < 0 ? [] : contourOf(token).values;
  const distance = k => (k == own ? -1 : templates[k].points.reduce((sum, value, i) => sum + (value - contour[i]) ** 2, 0));
  const all = own < 0 ? [] : [...templates.keys()];
  offered = withKeys(all.length > N_KEYS ? all.sort((a, b) => distance(a) - distance(b)).slice(0, N_KEYS) : all);
  const values = [...contour, ...[...offered.values()].flatMap(k => templates[k].points)], box = byId("templates");
  box.hidden = own < 0;
  [...offered].forEach(([key, k], i) => {
    // The buttons stay, or a click that also ends the typing of a label would be lost.
    const button = box.children[i] ?? box.appendChild(element("button", {})), { points, colour, name } = templates[k];
    const picture = sketch([[points, colour + "90", 5], [contour, "#1c2128", 1.4]], Math.min(...values), Math.max(...values));
    button.replaceChildren(picture, name, element("kbd", {}, key));
    button.onclick = () => setTemplate(k);
    button.setAttribute("aria-pressed", k == own);
  });
  byId("axis").hidden = own < 0;
  byId("others").hidden = own < 0 || templates.length <= N_KEYS;
  byId("template").value = own;
}

function showTally() {
  const all = choices.all(), nChanged = all.filter(({ rows }) => without(rows, "keep").length).length, nUnsaved = choices.unsaved().length;
  byId("tally").textContent = `${all.length} checked, ${nChanged} corrected; ${choices.unapplied().length} not yet applied`;
  byId("unsaved").style.visibility = nUnsaved ? "visible" : "hidden";
}

function moveTo(number) {
  if (number < 0 || number >= listed.length) return;
  showToken(number);
  stop();
  if (byId("autoplay")?.checked) actions.listen();
}

function change(rows, goesOn) {
  past.push([views.indexOf(view), token, choices.get(token.id)]);
  choices.set({ ...token, rows });
  refresh();
  if (goesOn) moveTo(place + 1);
}

function setTemplate(k) {
  // After a shift the model may choose another template, so even its present one is written down.
  const rows = rowsOf(token), isShifted = [...rows, ...choices.before(token.id)].some(row => row[0] in OCTAVES);
  change(relabelled(rows, "template", templates[k].value, isShifted ? null : templates[token.template].value), true);
}

function playStretch(button, from, to) {
  const at = time => Math.max(0, Math.round((time - token.shown[0]) * data.rate));
  if (samples) play(wavAddress(samples.slice(at(from), at(to)), data.rate), document.querySelector(`[data-do="${button}"]`));
}

const actions = {
  previous: () => moveTo(place - 1),
  next: () => moveTo(place + 1),
  listen: () => playStretch("listen", ...(stretch ?? [token.start, token.end])),
  context: () => playStretch("context", ...token.shown),
  hum() {
    const isInside = (_, i) => token.frames[i] >= token.start && token.frames[i] <= token.end;
    play(wavAddress(humOf(token.frames.filter(isInside), pitchOf(token).filter(isInside), data.rate), data.rate), document.querySelector('[data-do="hum"]'));
  },
  keep() {
    const rows = without(rowsOf(token), "exclude");
    change(rows.length ? rows : [choice("keep")], true);
  },
  exclude: () => change([...without(rowsOf(token), "keep", "exclude"), choice("exclude")], true),
  up: () => change(shifted(rowsOf(token), 1, stretch)),
  down: () => change(shifted(rowsOf(token), -1, stretch)),
  reset: () => change([]),
  undo() {
    const [number, earlier, rows] = past.pop();
    choices.set({ ...earlier, rows });
    if (view != views[number] || !listed.includes(earlier)) showView(number);
    if (listed.includes(earlier)) showToken(listed.indexOf(earlier));
  },
  label() {
    isDeaf = !columns.length || !token.hasTimes;
    if (isDeaf) refresh();
    else byId("label").select();
  },
};

function download() {
  const saved = choices.noteDownload();
  const lines = choices.all().flatMap(token => savedRows(token).map(row => [...token.key, ...row, choices.applied.get(token.id)?.note ?? ""]));
  const href = URL.createObjectURL(new Blob([asCsv(data.header, lines, saved)], { type: "text/csv" }));
  element("a", { href, download: "corrections.csv" }).click();
  byId("download").blur();  // or Space would press it again
  showTally();
}

document.addEventListener("click", event => {
  const button = event.target.closest("button");
  if (event.detail) button?.blur();  // or Space would press it again
  actions[button?.dataset.do]?.();
});
document.addEventListener("pointerdown", () => (isDeaf = false));
document.addEventListener("keydown", event => {
  if (token && (event.key == "Escape" || (event.key == "Enter" && isDeaf))) {
    [stretch, isDeaf] = [null, false];
    if (columns.length) byId("label").value = labelOf(token, columnNumber());
    event.target.blur?.();
    refresh();
  }
  const isTaken = event.target.matches("input[list], select") || (event.key == " " && event.target.matches("button, input, summary"));
  if (!token || isTaken || isDeaf || event.ctrlKey || event.metaKey || event.altKey) return;
  const name = KEYS[event.key] ?? KEYS[event.key.toLowerCase()], k = offered.get(event.key);
  if (!name && k === undefined) return;
  event.preventDefault();
  if (event.repeat && !event.key.startsWith("Arrow")) return;  // a key that is held marks one token
  if (!name) setTemplate(k);
  else if (name == "label" || document.querySelector(`[data-do="${name}"]:enabled`)) actions[name]();
});
byId("label").onchange = ({ target }) => {
  const number = columnNumber(), value = target.value.trim();
  if (value != labelOf(token, number)) change(relabelled(rowsOf(token), columns[number].name, value, token.labels[number]));
};
byId("label").onkeydown = event => {
  if (event.key != "Enter" || event.isComposing) return;
  event.target.onchange(event);
  event.target.blur();
};
byId("signal").addEventListener("pointerdown", down => {
  const canvas = byId("signal");
  const time = event => +Math.min(token.end, Math.max(token.start, timeAt(canvas, token.shown, event.clientX))).toFixed(3);
  canvas.setPointerCapture(down.pointerId);
  canvas.onpointermove = event => {
    const [from, to] = [time(down), time(event)].sort((a, b) => a - b);
    const holdsPitch = token.frames.some(frame => frame > from && frame < to);
    stretch = to - from >= SHORTEST_STRETCH && holdsPitch ? [from, to] : null;
    showSignal();
  };
  canvas.onlostpointercapture = () => (canvas.onpointermove = null);
  canvas.onpointermove(down);
});
// Typing in a list picks its entries one after another, so the keys stay with it until Enter.
for (const [id, use] of [["view", showView], ["template", setTemplate]]) {
  const list = byId(id);
  let isTyped = false;
  list.onpointerdown = list.onblur = () => (isTyped = false);
  list.onchange = () => {
    if (!isTyped || id == "view") use(+list.value);
    if (!isTyped) list.blur();
  };
  list.onkeydown = ({ key }) => {
    if (key != "Enter") isTyped = true;
    else if (isTyped) {
      list.blur();
      if (id == "template") use(+list.value);
    }
  };
}
byId("download").onclick = download;
byId("clear").onclick = () => {
  if (!confirm(`Forget your choices for ${choices.unapplied().length} tokens?`)) return;
  choices.set(...choices.unapplied());
  past.length = 0;
  showView(views.indexOf(view), place);
};
// Another tab's choices show at once. The place, a marked stretch and a half-typed label stay.
addEventListener("storage", ({ key }) => {
  if (!key?.startsWith(choices.prefix)) return;
  const before = choices.now;
  choices.load();
  const changed = new Set(changes(before, choices.now).map(({ id }) => id));
  listed.forEach((each, i) => changed.has(each.id) && byId("list").children[i].replaceWith(listItem(each, i)));
  if (token) refresh();
  else showView(views.indexOf(view));
});
for (const event of ["resize", "beforeprint"]) addEventListener(event, () => token && showSignal());

byId("view").append(...views.map((view, value) => element("option", { value }, view.title + (view.isChecked === undefined ? ` (${view.total.toLocaleString("en")})` : ""))));
byId("template").append(...templates.map((template, value) => element("option", { value }, template.name)));
const nStale = choices.all().filter(token => savedRows(token).length < token.rows.length).length;
if (nStale) complain(`Earlier choices name templates that this run does not have, and are left out of the download: ${nStale}.`);
if (choices.nReplaced) {
  complain(`For ${choices.nReplaced} of the tokens, this run's corrections differ from choices that were made here earlier, and take their place. To keep those too, give --corrections both files.`);
}
// A reload returns to its token. A new run opens on what is still to be checked.
let last = [];
choices.inStorage(() => (last = JSON.parse(sessionStorage.getItem(choices.prefix)) ?? []));
if ((last[2] ?? undefined) != data.run?.name) last = [];
showView(Math.max(0, views.findIndex(view => view.title == last[0])));
if (!listed.length) showView(1);
if (listed.some(token => token.id == last[1])) showToken(listed.findIndex(token => token.id == last[1]));
