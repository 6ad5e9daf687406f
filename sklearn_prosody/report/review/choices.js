// The listener's choices. Each is the end of a row of corrections.csv: [action, column, value, from, to].

const OCTAVES = { "octave up": 1, "octave down": -1 };

class Choices {
  // `applied` has [key, choices] for each token that the run corrected. Changes to those are kept
  // in the browser, an item for each token, so that two tabs do not undo each other's work.
  constructor(corpus, applied, complain) {
    this.prefix = `sklearn-prosody ${location.pathname} ${corpus} `;
    this.applied = new Map(applied.map(([key, rows]) => [JSON.stringify(key), rows]));
    this.changed = new Map();
    this.complain = complain;
    this.load();
  }

  load() {
    this.inStorage(() => {
      const names = Object.keys(localStorage).filter(name => name.startsWith(this.prefix));
      this.changed.clear();
      for (const name of names) this.set(name.slice(this.prefix.length), JSON.parse(localStorage[name]));
    });
  }

  inStorage(work) {
    try {
      work();
    } catch {
      this.complain("This browser does not keep your choices. Download them before you close or reload the page.");
    }
  }

  before(id) {
    return this.applied.get(id) ?? [];
  }

  get(id) {
    return this.changed.get(id) ?? this.before(id);
  }

  set(id, rows) {
    const isApplied = JSON.stringify(rows) == JSON.stringify(this.before(id));
    if (isApplied) this.changed.delete(id);
    else this.changed.set(id, rows);
    this.inStorage(() => (isApplied ? localStorage.removeItem(this.prefix + id) : localStorage.setItem(this.prefix + id, JSON.stringify(rows))));
  }

  forget() {
    for (const id of [...this.changed.keys()]) this.set(id, this.before(id));
  }

  // [key, choices] for each token that has any, on this page or not.
  all() {
    return [...new Map([...this.applied, ...this.changed])].filter(([, rows]) => rows.length).map(([id, rows]) => [JSON.parse(id), rows]);
  }
}

const choice = (action, column = "", value = "", stretch = null) => [action, column, value, ...(stretch ?? ["", ""])];
const has = (rows, action) => rows.some(row => row[0] == action);
const newLabel = (rows, column) => rows.find(row => row[0] == "relabel" && row[1] == column)?.[2];
const without = (rows, ...actions) => rows.filter(row => !actions.includes(row[0]));

// A label that is set back to what it was leaves the token as one that was checked.
function relabelled(rows, column, value, original) {
  const others = without(rows, "keep", "exclude").filter(row => row[0] != "relabel" || row[1] != column);
  if (value != original) return [...others, choice("relabel", column, value)];
  return others.length ? others : [choice("keep")];
}

function shifted(rows, action, stretch) {
  const added = choice(action, "", "", stretch), others = without(rows, "keep", "exclude");
  const opposite = others.findIndex(row => OCTAVES[row[0]] == -OCTAVES[action] && row[3] === added[3] && row[4] === added[4]);
  return opposite < 0 ? [...others, added] : others.filter((_, i) => i != opposite);
}

function octavesAt(time, rows) {
  const covers = ([, , , from, to]) => (from === "" || time >= from) && (to === "" || time < to);
  return rows.reduce((sum, row) => sum + (covers(row) ? (OCTAVES[row[0]] ?? 0) : 0), 0);
}

function inWords(rows) {
  if (has(rows, "exclude")) return "Excluded";
  const words = without(rows, "keep").map(([action, column, value, from, to]) => {
    if (action == "relabel") return `${column} → ${value || "nothing"}`;
    return action + (from === "" ? "" : ` from ${from}`) + (to === "" ? "" : ` to ${to}`);
  });
  return words.join("; ") || (rows.length ? "Kept" : "");
}

// Text that a spreadsheet would take for a formula gets an apostrophe, which the reader takes off.
function asCsv(header, rows) {
  const used = header.map((name, i) => rows.some(row => row[i] !== "") || name == "action" || (!i && !rows.length));
  const cell = value => {
    const text = typeof value == "string" ? value.replace(/^(?='*\s*[=+\-@])/, "'") : String(value);
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return "\ufeff" + [header, ...rows].map(row => row.filter((_, i) => used[i]).map(cell).join(",") + "\n").join("");
}
