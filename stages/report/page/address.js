// What the reader has chosen lives in the address, as #place?key=value, so that it can be sent on,
// undone with Back, and drawn again. Keys that start with "rank" belong to the rank's panel.
/* exported recalled, remember, pageLink, openRank, leaveRank, followAddress */

/** @param {string} hash */
function parseAddress(hash) {
  const [place, query] = hash.slice(1).split("?");
  return { place, values: new URLSearchParams(query) };
}

/** @param {string} place @param {URLSearchParams} values */
function hashOf(place, values) {
  const query = values.toString();
  return `#${place}${query && "?"}${query}`;
}

/** @param {string} place @param {URLSearchParams} values */
function urlOf(place, values) {
  return location.href.split("#")[0] + hashOf(place, values);
}

/** The address's values, less those of the rank's panel. */
function pageValues() {
  const { values } = parseAddress(location.hash);
  return new URLSearchParams([...values].filter(([key]) => !key.startsWith("rank")));
}

/** Those that the sections show now. @type {string | undefined} */
let shownValues;

/** @param {string} key */
function recalled(key) {
  return parseAddress(location.hash).values.get(key) ?? "";
}

/** For a control that redraws what it governs. Back does not undo it. @param {string} key @param {string} value */
function remember(key, value) {
  const { place, values } = parseAddress(location.hash);
  if (value) values.set(key, value);
  else values.delete(key);
  history.replaceState(history.state, "", urlOf(place, values));
  shownValues = pageValues().toString();
}

/**
 * Following it keeps the reader's other choices.
 * @param {string} label
 * @param {string} place an element's id, or empty to stay
 * @param {Record<string, string>} [values]
 */
function pageLink(label, place, values) {
  return element("a", { href: hashOf(place, new URLSearchParams(values)) }, label);
}

/** @param {number} rank */
function openRank(rank) {
  enter(`#?rank=${rank}`);
  drawRankPanel();
}

/** Closing the panel is going back, unless the reader arrived with it open. */
function leaveRank() {
  if (history.state?.isOverPage) return history.back();
  history.replaceState({}, "", urlOf(parseAddress(location.hash).place, pageValues()));
}

/** A place may hold one element that the address singles out. @param {string} place */
function reveal(place) {
  const target = document.getElementById(place);
  if (!target) return;
  target.scrollIntoView();
  const focus = /** @type {HTMLElement} */ (target.querySelector(".chosen") ?? target);
  if (focus === target) focus.tabIndex = -1;
  else focus.scrollIntoView({ block: "nearest" });
  focus.focus({ preventScroll: true });
}

/** @param {string} hash of a pageLink */
function enter(hash) {
  const { place, values } = parseAddress(hash);
  const url = urlOf(
    place || parseAddress(location.hash).place,
    new URLSearchParams(Object.fromEntries([...pageValues(), ...values])),
  );
  if (!place && recalled("rank")) history.replaceState(history.state, "", url);
  else history.pushState({ isOverPage: !place }, "", url);
  return place;
}

/** Draws the page, and again whenever the address changes. @param {() => void} drawPage */
function followAddress(drawPage) {
  const draw = (place = "") => {
    if (pageValues().toString() !== shownValues) drawPage();
    shownValues = pageValues().toString();
    if (!recalled("rank")) drawRankPanel();
    reveal(place);
    if (recalled("rank")) drawRankPanel();
  };
  // An entry of the history that has a state was seen before, and the browser restores its scroll.
  const arrive = () => {
    draw(history.state ? "" : parseAddress(location.hash).place);
    history.replaceState(history.state ?? {}, "");
  };
  addEventListener("popstate", arrive);
  addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    draw(enter(link.getAttribute("href") ?? ""));
  });
  arrive();
}
