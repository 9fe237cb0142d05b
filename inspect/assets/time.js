// Times are int64, which a Number cannot hold: they travel as strings and are computed on as BigInt.

const second = 1_000_000_000n;
const resolution = 1_000_000n;

export const clamp = (value, low, high) => (value < low ? low : value > high ? high : value);

// integer returns the time that a string of digits stands for, and null for any other text.
export function integer(text) {
  const time = /^-?\d+$/.test(text) ? BigInt(text) : null;
  return time !== null && BigInt.asIntN(64, time) === time ? time : null;
}

export const within = (time, { min, max }) => min <= time && time <= max;

const decimals = (nanos) => `.${String(nanos).padStart(9, "0")}`.replace(/\.?(000)+$/, "");

// formatTime writes a time as its timeline's kind suggests, without rounding.
export function formatTime(value, kind) {
  const time = BigInt(value);
  if (kind === "timestamp") {
    const nanos = ((time % second) + second) % second;
    const date = new Date(Number((time - nanos) / 1_000_000n));
    return `${date.toISOString().slice(0, 19)}${decimals(nanos)}Z`;
  }
  if (kind === "duration") {
    const size = time < 0n ? -time : time;
    return `${time < 0n ? "-" : ""}${size / second}${decimals(size % second)}s`;
  }
  return String(time);
}

// fractionOf says where a time lies in a span, from 0 to 1.
export function fractionOf(time, { min, max }) {
  if (min === max) return 0.5;
  return Number(((clamp(time, min, max) - min) * resolution) / (max - min)) / Number(resolution);
}

// timeAt is the inverse of fractionOf.
export function timeAt(fraction, { min, max }) {
  const part = BigInt(Math.round(clamp(fraction, 0, 1) * Number(resolution)));
  return min + ((max - min) * part + resolution / 2n) / resolution;
}
