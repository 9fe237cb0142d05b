// Writes quantities for people.

export const formatCount = (count) => BigInt(count).toLocaleString("en-US");

export const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

// leftOut accounts for rows that a view along a timeline cannot show.
export const leftOut = (count, tl) => count > 0 && `Left out: ${plural(count, "row")} that ${count === 1 ? "is" : "are"} not on ${tl.text}.`;

export const noSuchEntity = "This entity does not exist: no row is at or below it.";

export function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  for (; bytes >= 1024 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit ? 1 : 0)} ${units[unit]}`;
}
