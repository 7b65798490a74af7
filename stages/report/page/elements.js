// The page's small parts. Text from captures only ever becomes text nodes.
/* exported element, button, note, noData, cutNote, choice, rankButton, copyButton, swatch, meter */

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @param {string} label @param {() => void} act */
function button(label, act, className = "") {
  const made = element("button", { type: "button", class: className }, label);
  made.addEventListener("click", act);
  return made;
}

/** @param {Child[]} children */
function note(...children) {
  return element("p", { class: "note" }, ...children);
}

/** Stands in for a section. @param {string} what @param {string} option @param {string} [rest] */
function noData(what, option, rest = "") {
  const code = element("code", {}, option);
  return element("p", { class: "no-data" }, `${what} Profile with `, code, `${rest}.`);
}

/** Says so if a list of the model was cut. @param {string} list @param {string} which */
function cutNote(list, which) {
  const cut = model.cuts[list];
  if (!cut) return null;
  const counts = `${rounded(cut.kept)} of ${rounded(cut.total)}`;
  return element("p", { class: "note cut" }, `To stay small, this page has ${counts} ${which}.`);
}

/**
 * @param {string} label
 * @param {string[]} options
 * @param {number} selected
 * @param {(index: number) => void} choose
 */
function choice(label, options, selected, choose) {
  const entries = options.map((option) => element("option", {}, option));
  const select = element("select", { "aria-label": label }, ...entries);
  select.selectedIndex = selected;
  select.addEventListener("change", () => choose(select.selectedIndex));
  return element("label", {}, label, select);
}

/** @param {number} rank */
function rankButton(rank, label = String(rank)) {
  return button(label, () => showRank(rank), "link");
}

/** @param {string} ranges */
function copyButton(ranges, label = "Copy ranks") {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(ranges);
    } catch {
      // A page served over plain HTTP has no clipboard.
      window.prompt("Copy these ranks:", ranges);
      return;
    }
    made.textContent = "Copied";
    setTimeout(() => (made.textContent = label), 1500);
  };
  const made = button(label, copy, "copy");
  made.title = ranges;
  return made;
}

/** @param {string} colour */
function swatch(colour) {
  return element("span", { class: "swatch", style: `background: var(--${colour})` });
}

/** A bar of coloured pieces. @param {[colour: string, size: number][]} pieces @param {number} full */
function meter(pieces, full) {
  const spans = pieces.map(([colour, size]) => {
    const width = full > 0 ? (100 * size) / full : 0;
    return element("span", { style: `width: ${width}%; background: var(--${colour})` });
  });
  return element("div", { class: "meter", "aria-hidden": "true" }, ...spans);
}
