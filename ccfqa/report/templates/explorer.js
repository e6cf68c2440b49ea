const PAGE = 10;
const { languages, items: packed } = JSON.parse(document.getElementById("explorer").textContent);
const form = document.getElementById("filters");
const table = document.getElementById("items");
const player = new Audio();

const plain = (text) => (Array.isArray(text) ? text.map(([part]) => part).join("") : text ?? "");
const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const items = packed.map(([index, label, split, cells]) => ({
  index, label, split,
  cells: cells.map(([lang, step, script, answer, speaker, audio, seconds, errors, takes, heard]) => (
    { lang, step, script, answer, speaker, audio, seconds, errors, takes, heard, label, split }
  )),
}));

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const marked = (text) =>
  Array.isArray(text) ? text.map(([part, mark]) => (mark ? element("mark", {}, part) : part)) : [text ?? ""];

function playButton(cell) {
  const button = element("button", { type: "button", ariaLabel: "Play" }, "▶");
  button.onclick = () => {
    const playing = button.ariaPressed === "true";
    player.pause();
    table.querySelectorAll("[aria-pressed]").forEach((each) => show(each, false));
    if (playing) return;
    show(button, true);
    player.src = cell.audio;
    player.onended = () => show(button, false);
    player.play().catch((error) => error.name === "AbortError" || button.replaceWith("not found"));
  };
  const show = (each, on) => Object.assign(each, { ariaPressed: on ? "true" : null, textContent: on ? "■" : "▶" });
  return button;
}

function row(cell) {
  const text = { lang: languages[cell.lang].tag, dir: "auto" };
  const number = (value) => element("td", { className: "number quiet" }, value);
  return element("tr", {},
    element("td", { className: "quiet", title: languages[cell.lang].name }, cell.lang),
    element("td", text, ...marked(cell.script)),
    element("td", text, cell.answer),
    element("td", {}, cell.audio ? playButton(cell) : ""),
    element("td", text, ...marked(cell.heard)),
    number(cell.errors == null ? "" : `${Math.round(100 * cell.errors)}%`),
    number(cell.seconds?.toFixed(1) ?? ""),
    number(cell.takes ?? ""),
    element("td", { className: "quiet" }, [cell.speaker, cell.step !== "done" && cell.step].filter(Boolean).join(", ")),
  );
}

const FILTERS = ["lang", "label", "split", "speaker", "step"];
let found = [];

function search() {
  const chosen = Object.fromEntries(new FormData(form));
  const words = fold(chosen.words).split(/\s+/).filter(Boolean);
  const fits = (cell) =>
    FILTERS.every((name) => !chosen[name] || cell[name] === chosen[name]) &&
    (!chosen.differs || Array.isArray(cell.heard));
  const says = (item) => {
    item.text ??= fold(item.cells.map((c) => `${plain(c.script)} ${c.answer} ${plain(c.heard)}`).join(" "));
    return words.every((word) => item.text.includes(word) || word === `#${item.index}`);
  };
  found = items
    .filter((item) => !words.length || says(item))
    .map((item) => ({ ...item, cells: item.cells.filter(fits) }))
    .filter((item) => item.cells.length);
  if (chosen.order) {
    for (const item of found) item.most = Math.max(...item.cells.map((cell) => cell[chosen.order] ?? -1));
    found.sort((one, other) => other.most - one.most);
  }
  turnTo(0);
}

function turnTo(first) {
  const shown = found.slice(first, first + PAGE);
  table.replaceChildren(table.tHead, ...shown.map((item) => {
    const title = [`#${item.index}`, item.label, item.split].filter(Boolean).join(" · ");
    return element("tbody", {}, element("tr", {}, element("th", { colSpan: 9 }, title)), ...item.cells.map(row));
  }));
  document.getElementById("count").textContent = found.length
    ? `${first + 1}–${first + shown.length} of ${found.length.toLocaleString("en")} items`
    : "No item matches.";
  for (const [id, to] of [["previous", first - PAGE], ["next", first + PAGE]]) {
    Object.assign(document.getElementById(id), { disabled: to < 0 || to >= found.length, onclick: () => turnTo(to) });
  }
}

function explore(name, value) {
  form.reset();
  form.elements[name].value = value;
  search();
  form.scrollIntoView();
}

const cells = items.flatMap((item) => item.cells);
for (const name of FILTERS) {
  const values = [...new Set(cells.map((cell) => cell[name]))].filter(Boolean).sort();
  form.elements[name].append(...values.map((value) => element("option", { value }, value)));
  form.elements[name].hidden = values.length < 2;
}
form.oninput = search;
form.onsubmit = (event) => event.preventDefault();
search();
