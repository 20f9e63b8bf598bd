// The address holds the whole state: #episode=NAME&beside=NAME&suite=... Every change goes into it, and `render` reads it.
const rows = [...document.querySelectorAll("nav a")];
const rowByName = new Map(rows.map((row) => [row.dataset.name, row]));
const controls = [...document.querySelectorAll("header [name]")];
const files = JSON.parse(document.getElementById("files").textContent);
const dialog = document.querySelector("dialog");
const texts = new Map();
const scrollPositions = new Map();
let open = []; // the rows whose episodes are shown: none, one, or two side by side

const articleOf = (row) => document.getElementById(row.dataset.name);
const state = () => new URLSearchParams(location.hash.slice(1));

/** The address with these values changed. An empty value is taken out. */
function address(changes) {
  const next = state();
  for (const [name, value] of Object.entries(changes)) value ? next.set(name, value) : next.delete(name);
  return `#${next}`;
}

function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", address(changes));
  render();
}

/** What a search looks through. It is taken before the links to other episodes are added. */
function textOf(row) {
  if (!texts.has(row)) texts.set(row, `${row.textContent} ${articleOf(row).textContent}`.toLowerCase());
  return texts.get(row);
}

function matches(row, wanted) {
  const score = Number(row.dataset.score);
  return [...wanted].every(([name, value]) => {
    if (name === "search") return value.toLowerCase().split(/\s+/).every((word) => textOf(row).includes(word));
    if (name === "from") return score >= Number(value);
    if (name === "to") return score <= Number(value);
    if (name === "outcome" && value === "failed") return "failed" in row.dataset;
    return !controls.some((control) => control.name === name) || row.dataset[name] === value;
  });
}

function link(text, changes) {
  return Object.assign(document.createElement("a"), { textContent: text, href: address(changes) });
}

function listPeers(row) {
  const items = rows.filter((peer) => peer.dataset.task === row.dataset.task && !open.includes(peer)).map((peer) => {
    const [item, name] = [document.createElement("li"), peer.dataset.name];
    item.append(peer.querySelector(".summary").cloneNode(true));
    item.append(link("open", { episode: name, beside: "" }), link("compare", { episode: row.dataset.name, beside: name }));
    return item;
  });
  if (open.length > 1) {
    items.unshift(document.createElement("li"));
    items[0].append(link("show this one alone", { episode: row.dataset.name, beside: "" }));
  }
  articleOf(row).querySelector(".peers").replaceChildren(...items);
}

/** Pictures and PDFs are stored once, and are put into an episode when it is first shown. */
function loadFiles(article) {
  for (const element of article.querySelectorAll("[data-file]")) {
    let url = files[element.dataset.file];
    if (element.tagName !== "IMG") {
      const bytes = Uint8Array.from(atob(url.split(",")[1]), (character) => character.charCodeAt(0));
      url = URL.createObjectURL(new Blob([bytes], { type: "application/pdf" }));
    }
    element[element.tagName === "A" ? "href" : "src"] = url;
    delete element.dataset.file;
  }
}

function show(chosen) {
  for (const row of open) {
    scrollPositions.set(row, articleOf(row).scrollTop);
    articleOf(row).hidden = !chosen.includes(row);
  }
  open = chosen;
  open.forEach((row, place) => {
    const article = articleOf(row);
    textOf(row);
    listPeers(row);
    loadFiles(article);
    article.hidden = false;
    article.style.order = place;
    article.scrollTop = scrollPositions.get(row) ?? 0;
  });
}

function render() {
  const wanted = state();
  for (const control of controls) {
    const value = wanted.get(control.name) ?? "";
    if (control.value !== value) control.value = value;
  }
  for (const option of document.querySelector("[name=family]").options) {
    option.hidden = Boolean(option.value) && wanted.has("suite") && !option.value.startsWith(`${wanted.get("suite")}/`);
  }
  const listed = rows.filter((row) => !(row.hidden = !matches(row, wanted)));
  document.querySelector("output").textContent = `${listed.length} of ${rows.length}`;

  const names = [wanted.get("episode") ?? listed[0]?.dataset.name, wanted.get("beside")].filter(Boolean);
  const unknown = names.find((name) => !rowByName.has(name));
  show([...new Set(names.map((name) => rowByName.get(name)).filter(Boolean))]);
  const notice = document.getElementById("notice");
  notice.textContent = unknown ? `This page has no episode ${unknown}.` : "No episode matches these filters.";
  notice.hidden = !unknown && open.length > 0;

  const tabStop = listed.includes(open[0]) ? open[0] : listed[0];
  for (const row of rows) {
    row.ariaCurrent = open.includes(row) ? "true" : null;
    row.tabIndex = row === tabStop ? 0 : -1;
    row.href = address({ episode: row.dataset.name, beside: "" });
  }
}

function focusEpisode() {
  if (open[0]) articleOf(open[0]).focus();
}

/** Opens the next or the previous episode of the list. */
function move(step, { staysInList }) {
  const onward = step > 0 ? rows : rows.toReversed();
  const row = onward.slice(onward.indexOf(open[0]) + 1).find((each) => !each.hidden);
  if (!row) return;
  go({ episode: row.dataset.name, beside: "" }, { replace: true });
  row.scrollIntoView({ block: "nearest" });
  staysInList ? row.focus() : focusEpisode();
}

document.querySelector("header").addEventListener("input", ({ target }) => {
  const changes = { [target.name]: target.value };
  if (target.name === "suite" && target.value && !state().get("family")?.startsWith(`${target.value}/`)) changes.family = "";
  // Typing makes one entry in the history, and not one for each letter.
  go(changes, { replace: target.tagName === "INPUT" && state().has(target.name) });
});

document.addEventListener("click", (event) => {
  const [anchor, picture] = [event.target.closest("a[href^='#']"), event.target.closest(".enlarge")?.firstChild];
  if (picture) {
    Object.assign(dialog.querySelector("img"), { src: picture.src, alt: picture.alt, width: 2 * picture.naturalWidth });
    dialog.showModal();
  } else if (anchor && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    history.pushState(null, "", anchor.hash);
    render();
    focusEpisode();
  }
});

document.addEventListener("keydown", (event) => {
  if (dialog.open || event.target.closest("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const staysInList = Boolean(event.target.closest("nav"));
  const step = { j: 1, k: -1, ...(staysInList && { ArrowDown: 1, ArrowUp: -1 }) }[event.key];
  if (step) {
    event.preventDefault();
    move(step, { staysInList });
  } else if (event.key === "Escape") {
    document.querySelector("nav a[tabindex='0']")?.focus();
  }
});

addEventListener("popstate", render);
render();
open[0]?.scrollIntoView({ block: "nearest" });
