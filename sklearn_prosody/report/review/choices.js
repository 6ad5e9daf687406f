// The listener's choices. Each is the end of a row of corrections.csv: [action, column, value, from, to, octaves].

const OCTAVES = { "octave up": 1, "octave down": -1 };

// All pages of one corpus share a log in the browser's storage, and only ever add to it. An entry
// has a `time`, and `tokens` as {id, key, rows}. A token's choices are those of its newest entry.
// A download is an entry too, at the time of the newest choice that it holds; the file's header has
// that time. So a run knows which entries its corrections came from, whichever page saved them.
class Choices {
  constructor({ corpus, applied, run }, complain) {
    this.prefix = `sklearn-prosody ${corpus} `;
    this.applied = new Map(applied.map(token => [token.id, token]));
    this.entries = new Map();
    this.complain = complain;
    this.load();
    if (run && !this.entries.has(run.name)) this.place(run);
    this.nReplaced = this.entries.get(run?.name)?.nReplaced;
  }

  inStorage(work) {
    try {
      work();
    } catch {
      this.complain("This browser does not keep your choices. Download them before you close or reload the page.");
    }
  }

  load() {
    this.inStorage(() => {
      for (const stored of Object.keys(localStorage).filter(name => name.startsWith(this.prefix))) {
        const name = stored.slice(this.prefix.length);
        if (!this.entries.has(name)) this.entries.set(name, JSON.parse(localStorage[stored]));
      }
    });
    this.now = this.replay(() => true);
  }

  add(name, entry) {
    this.entries.set(name, { tokens: [], added: Date.now(), ...entry });
    this.inStorage(() => localStorage.setItem(this.prefix + name, JSON.stringify(this.entries.get(name))));
    this.load();
  }

  // The tokens by their ids, after the entries that `counts` accepts.
  replay(counts) {
    const entries = [...this.entries.values()].filter(counts).sort((a, b) => a.time - b.time || a.added - b.added);
    return new Map(entries.flatMap(entry => entry.tokens).map(token => [token.id, token]));
  }

  newest(counts) {
    return [...this.entries.values()].filter(counts).reduce((most, entry) => Math.max(most, entry.time), 0);
  }

  // The tokens as files held them: the last download up to `saved`, and the runs up to `time`.
  inFiles(saved, time) {
    const reach = this.newest(entry => entry.isDownload && entry.time <= saved);
    return this.replay(entry => entry.time <= (entry.isRun ? time : reach));
  }

  // What the run's files hold beyond the log was chosen elsewhere, or by hand, and enters it now.
  place({ name, saved, edited }) {
    const time = saved || Math.min(edited, Date.now()), known = this.inFiles(saved, time);
    const tokens = changes(known, this.applied);
    this.add(name, { time, tokens, isRun: true, nReplaced: tokens.filter(({ id }) => known.get(id)?.rows.length).length });
  }

  before(id) {
    return this.applied.get(id)?.rows ?? [];
  }

  get(id) {
    return this.now.get(id)?.rows ?? [];
  }

  set(...tokens) {
    this.load();
    const time = Math.max(Date.now(), this.newest(() => true) + 1);
    this.add(`${time} ${Math.random().toString(36).slice(2, 8)}`, { time, tokens: tokens.map(({ id, key, rows }) => ({ id, key, rows })) });
  }

  noteDownload() {
    this.load();
    const time = this.newest(entry => entry.tokens.length);
    this.add(`download ${time}`, { time, isDownload: true });
    return time;
  }

  // Each token that has any choices, on this page or not.
  all() {
    return [...this.now.values()].filter(token => token.rows.length);
  }

  // Those that differ from what this run applied, as it applied them.
  unapplied() {
    return changes(this.now, this.applied);
  }

  unsaved() {
    return changes(this.now, this.inFiles(Infinity, Infinity));
  }
}

// The tokens that turn one set of choices into another.
function changes(from, to) {
  const text = token => (token?.rows ?? []).map(row => JSON.stringify(row)).sort().join();
  return [...new Map([...from, ...to]).values()].filter(({ id }) => text(from.get(id)) != text(to.get(id)))
    .map(token => to.get(token.id) ?? { ...token, rows: [] });
}

const choice = (action, column = "", value = "", stretch = null, octaves = "") => [action, column, value, ...(stretch ?? ["", ""]), octaves];
const has = (rows, action) => rows.some(row => row[0] == action);
const newLabel = (rows, column) => rows.find(row => row[0] == "relabel" && row[1] == column)?.[2];
const without = (rows, ...actions) => rows.filter(row => !actions.includes(row[0]));
const octavesOf = row => (OCTAVES[row[0]] ?? 0) * (row[5] || 1);

// A label that is set back to what it was leaves the token as one that was checked.
function relabelled(rows, column, value, original) {
  const others = without(rows, "keep").filter(row => row[0] != "relabel" || row[1] != column);
  if (value !== original) return [...others, choice("relabel", column, value)];
  return others.length ? others : [choice("keep")];
}

// The shifts of one stretch are one row, as a row that is repeated counts once.
function shifted(rows, step, stretch) {
  const [from, to] = stretch ?? ["", ""], isSame = row => row[0] in OCTAVES && row[3] === from && row[4] === to;
  const total = rows.filter(isSame).reduce((sum, row) => sum + octavesOf(row), step), size = Math.min(8, Math.abs(total));
  const others = without(rows, "keep").filter(row => !isSame(row));
  return total ? [...others, choice(total > 0 ? "octave up" : "octave down", "", "", stretch, size > 1 ? size : "")] : others;
}

function octavesAt(time, rows) {
  const covers = ([, , , from, to]) => (from === "" || time >= from) && (to === "" || time < to);
  return rows.filter(covers).reduce((sum, row) => sum + octavesOf(row), 0);
}

function inWords(rows) {
  const words = without(rows, "keep", "exclude").map(([action, column, value, from, to, octaves]) => {
    if (action == "relabel") return `${column} → ${value || "nothing"}`;
    return action + (octaves && ` × ${octaves}`) + (from === "" ? "" : ` from ${from}`) + (to === "" ? "" : ` to ${to}`);
  });
  return [...(has(rows, "exclude") ? ["Excluded"] : []), ...words].join("; ") || (rows.length ? "Kept" : "");
}

// Text that a spreadsheet would take for a formula gets an apostrophe, which the reader takes off.
function asCsv(header, rows, saved) {
  const used = header.map((name, i) => rows.some(row => row[i] !== "" || (name == "value" && row[i - 1])) || name == "action" || (!i && !rows.length));
  const cell = value => {
    const text = typeof value == "string" ? value.replace(/^(?='*\s*[=+\-@])/, "'") : String(value);
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return "\ufeff" + [header, ...rows].map((row, n) => [...row.filter((_, i) => used[i]).map(cell), n ? "" : `saved ${saved}`].join(",") + "\n").join("");
}
