// Numbers and lists for reading.
/* exported rounded, milliseconds, percent, byteSize, counted, inWords, encodePath */
/* exported asRanges, fromRanges, nameRanks, median, groupBy */

const wholeFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const smallFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** Three significant digits, or all those before the point. @param {number} number */
function rounded(number) {
  if (number > 0 && number < 0.001) return "<0.001";
  if (Math.abs(number) < 0.1) return smallFormat.format(Number(number.toFixed(3)) || 0);
  return (Math.abs(number) < 100 ? smallFormat : wholeFormat).format(number);
}

/** @param {number} ms */
function milliseconds(ms) {
  return `${rounded(ms)} ms`;
}

/** @param {number} part @param {number} whole */
function percent(part, whole) {
  const share = whole > 0 ? (100 * part) / whole : 0;
  return share > 0 && share < 0.5 ? "<1%" : `${Math.round(share)}%`;
}

/** @param {number} bytes */
function byteSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${rounded(bytes / 1024 ** power)} ${units[power]}`;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${wholeFormat.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** "Slow compute" for slow_compute. @param {string} kind */
function inWords(kind) {
  return kind.replaceAll("_", " ").replace(/^./, (letter) => letter.toUpperCase());
}

/** @param {string} path */
function encodePath(path) {
  return path.split("/").map(encodeURIComponent).join("/");
}

/** "0-7,16", as --ranks takes it. @param {number[]} numbers rising */
function asRanges(numbers) {
  return numbers
    .map((number, index) => {
      if (numbers[index - 1] !== number - 1) return `${index ? "," : ""}${number}`;
      return numbers[index + 1] === number + 1 ? "" : `-${number}`;
    })
    .join("");
}

/** @param {string} ranges such as "0-7,16" */
function fromRanges(ranges) {
  return ranges.split(",").filter(Boolean).flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}

/** "rank 5" or "ranks 0-7,16", cut short if long. @param {number[]} numbers rising */
function nameRanks(numbers) {
  const mostRanges = 6;
  const ranges = asRanges(numbers).split(",");
  const rest = ranges.length > mostRanges ? `,… (${numbers.length} in all)` : "";
  return `rank${numbers.length === 1 ? "" : "s"} ${ranges.slice(0, mostRanges).join(",")}${rest}`;
}

/** @param {number[]} numbers */
function median(numbers) {
  const sorted = [...numbers].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item, index: number) => Key} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  items.forEach((item, index) => {
    const key = keyOf(item, index);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  });
  return groups;
}
