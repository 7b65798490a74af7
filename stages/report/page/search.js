// What a table's search box finds: ranks, a host's ranks, or text.
/* exported rowFilter */

const rankQuery = /^(ranks?\s*)?(\d{1,5}(?:\s*[-,]\s*\d{1,5})*)\s*[-,]?$/;
const ranksByHost = groupBy(model.ranks, (rank) => rank.host?.toLowerCase() ?? "");

/**
 * Ranks find the rows that have them all, and those that have no others. A bare number is text in
 * a table of shapes or scopes, and in one without ranks.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {string} typed
 * @returns {(row: Row) => boolean}
 */
function rowFilter(columns, typed) {
  const query = typed.trim().toLowerCase();
  if (!query) return () => true;
  const ranksOf = (/** @type {Row} */ row) => columns.flatMap((column) => column.ranks?.(row) ?? []);

  const [, word, ranges] = rankQuery.exec(query) ?? [];
  const isOfRanks = columns.some((column) => column.ranks) && !columns.some((column) => column.isLong);
  if (ranges && (word || isOfRanks)) {
    const wanted = new Set(fromRanges(ranges));
    return (row) => {
      const own = new Set(ranksOf(row));
      const shared = [...own].filter((rank) => wanted.has(rank)).length;
      return shared > 0 && (shared === wanted.size || shared === own.size);
    };
  }

  // A host's whole name finds that host alone, though node1 is a part of node10.
  const isHost = ranksByHost.has(query);
  const hosts = [...ranksByHost].filter(([host]) => (isHost ? host === query : host.includes(query)));
  const hosted = new Set(hosts.flatMap(([, ranks]) => ranks.map(({ rank }) => rank)));
  const hasText = (/** @type {Row} */ row) =>
    columns.some(({ value }) => {
      const text = value(row);
      return typeof text === "string" && text.toLowerCase().includes(query);
    });
  return (row) =>
    (!isHost && hasText(row)) || (hosted.size > 0 && ranksOf(row).some((rank) => hosted.has(rank)));
}
