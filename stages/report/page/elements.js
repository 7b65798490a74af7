// The page's small parts. Text from captures only ever becomes text nodes.
/* exported element, button, note, withFlags, noData, level1Option, cutNote, swatch, meter */
/* exported chosenOf, choice, chooser, rankLink, outsideLink, copyButton */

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

/** Sets flags such as --overlap-grad-reduce apart, so that no line ends inside one. @param {string} text */
function withFlags(text) {
  const pieces = text.split(/(?<= )(--[\w-]+)/);
  return pieces.map((piece, index) => (index % 2 ? element("code", { class: "flag" }, piece) : piece));
}

const level1Option = "profiler_level=ProfilerLevel.Level1";

/**
 * Stands in for a section, and names the profiler's option that would fill it, unless that was set.
 * @param {string} what @param {string} option @param {string} [rest]
 */
function noData(what, option, rest = "") {
  const isSet = option === level1Option && model.is_level1;
  const advice = isSet ? [] : [" Profile with ", element("code", {}, option), `${rest}.`];
  return element("p", { class: "no-data" }, what, ...advice);
}

/** Says so if a list of the model was cut. @param {string} list @param {string} which */
function cutNote(list, which) {
  const cut = model.cuts[list];
  if (!cut) return null;
  const counts = `${rounded(cut.kept)} of ${rounded(cut.total)}`;
  return element("p", { class: "note cut" }, `To stay small, this page has ${counts} ${which}.`);
}

/** @typedef {{id: string, name: string}} Option */

/** The option that the address has under `key`. @template {Option} T @param {string} key @param {T[]} options */
function chosenOf(key, options, fallback = options[0]) {
  return options.find(({ id }) => id === recalled(key)) ?? fallback;
}

/**
 * A list that keeps its choice in the address, under `key`.
 * @param {string} label @param {string} key @param {Option[]} options @param {Option} chosen
 * @param {() => void} redraw
 */
function choice(label, key, options, chosen, redraw) {
  const entries = options.map(({ id, name }) => element("option", { value: id }, name));
  const select = element("select", { "aria-label": label }, ...entries);
  select.value = chosen.id;
  select.addEventListener("change", () => {
    remember(key, select.value);
    redraw();
  });
  return element("label", {}, label, select);
}

/**
 * A view of one option at a time and, if there are several, the control that chooses it.
 * @template {Option} T
 * @param {string} label @param {string} key @param {T[]} options @param {(option: T) => Child[]} show
 */
function chooser(label, key, options, show, fallback = options[0]) {
  const view = element("div");
  const draw = () => view.replaceChildren(element("div", {}, ...show(chosenOf(key, options, fallback))));
  draw();
  const list = choice(label, key, options, chosenOf(key, options, fallback), draw);
  return { control: options.length > 1 && element("div", { class: "controls" }, list), view };
}

/** Plain text for a rank that the report knows nothing of. @param {number} rank */
function rankLink(rank, label = String(rank)) {
  return rankByNumber.has(rank) ? pageLink(label, "", { rank: String(rank) }) : label;
}

/** It opens apart, so that the page stays if the target is not there. @param {string} label @param {string} href */
function outsideLink(label, href) {
  return element("a", { href, target: "_blank", rel: "noopener noreferrer" }, label);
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
